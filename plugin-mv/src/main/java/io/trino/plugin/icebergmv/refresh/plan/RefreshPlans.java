package io.trino.plugin.icebergmv.refresh.plan;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.DamageCheck;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.catalog.ViewCycles;
import io.trino.plugin.icebergmv.maintain.Increments;
import io.trino.plugin.icebergmv.maintain.InspectedView;
import io.trino.plugin.icebergmv.maintain.QueryInspector;
import io.trino.plugin.icebergmv.proof.AskedJoins;
import io.trino.plugin.icebergmv.proof.ProofPlanner;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.plugin.icebergmv.security.EncryptedSources;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.type.TypeManager;

import java.util.Optional;

/**
 * Checks that a view may be refreshed, and plans the refresh.
 */
public final class RefreshPlans
{
    private final ViewCatalog catalog;
    private final QueryInspector inspector;
    private final ViewCycles cycles;
    private final EncryptedSources encryptedSources;
    private final PinnedScans scans;
    private final Increments increments;
    private final TypeManager typeManager;
    private final DamageCheck damage;
    private final AskedJoins askedJoins;
    private final Engine engine;

    @Inject
    public RefreshPlans(
            ViewCatalog catalog,
            QueryInspector inspector,
            ViewCycles cycles,
            EncryptedSources encryptedSources,
            PinnedScans scans,
            Increments increments,
            TypeManager typeManager,
            DamageCheck damage,
            AskedJoins askedJoins,
            Engine engine)
    {
        this.catalog = catalog;
        this.inspector = inspector;
        this.cycles = cycles;
        this.encryptedSources = encryptedSources;
        this.scans = scans;
        this.increments = increments;
        this.typeManager = typeManager;
        this.damage = damage;
        this.askedJoins = askedJoins;
        this.engine = engine;
    }

    /**
     * @param policy overrides the view's own
     */
    public RefreshPlan plan(ConnectorSession session, MaterializedView view, RefreshRecord started, Optional<RefreshPolicy> policy, FailedRefreshes failures)
    {
        RefreshPlan plan = planFor(session, damage.check(session, view, DamageCheck.Rows.ALL), started, policy, failures);
        if (plan.effect() instanceof RefreshPlan.KeepAll) {
            MaterializedView stored = damage.checkPastCache(session, view);
            return stored.damage().isPresent() ? planFor(session, stored, started, policy, failures) : plan;
        }
        return plan;
    }

    private RefreshPlan planFor(
            ConnectorSession session,
            MaterializedView view,
            RefreshRecord started,
            Optional<RefreshPolicy> policy,
            FailedRefreshes failures)
    {
        InspectedView inspected = inspector.inspect(session, catalog, view);
        cycles.checkRefresh(session, view, inspected.query().sources());
        encryptedSources.check(session, inspected.query().analyzed());
        ProofPlanner proofs = new ProofPlanner(inspected, askedJoins, engine.maxStages(session), failures.areAgainstStores());
        RefreshPlan plan = new RefreshPlanner(inspected, started, failures, scans, increments, proofs, typeManager).plan(policy);
        if (plan.effect() instanceof RefreshPlan.ReplaceAll) {
            encryptedSources.checkBeneathViews(session, inspected.query().analyzed());
        }
        return plan;
    }
}
