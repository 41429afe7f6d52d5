package io.trino.plugin.icebergmv.rewrite;

import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.catalog.DamageCheck;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.maintain.CatchUp;
import io.trino.plugin.icebergmv.maintain.CurrentRows;
import io.trino.plugin.icebergmv.maintain.ExpectationSql;
import io.trino.plugin.icebergmv.maintain.InlinedColumns;
import io.trino.plugin.icebergmv.maintain.StageBudget;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.GracePeriod;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

import static java.util.Objects.requireNonNull;

/**
 * Decides what a query that names a view reads: the stored rows, those combined with the change since, or the view's query.
 */
public final class ReadsByName
{
    private static final Logger log = Logger.get(ReadsByName.class);

    private final ViewCatalog catalog;
    private final DamageCheck damage;
    private final FailedReads failedReads;
    private final CatchUp catchUp;
    private final StageBudget stageBudget;
    private final InlinedColumns inlinedColumns;
    private final Engine engine;
    private final Map<Look, Freshness> knownFreshness = new ConcurrentHashMap<>();

    private record Look(String queryId, String user, SchemaTableName view, boolean isSetAside) {}

    @Inject
    ReadsByName(ViewCatalog catalog, DamageCheck damage, FailedReads failedReads, CatchUp catchUp, InlinedColumns inlinedColumns, Engine engine)
    {
        this.catalog = catalog;
        this.damage = damage;
        this.failedReads = failedReads;
        this.catchUp = catchUp;
        this.stageBudget = new StageBudget(engine);
        this.inlinedColumns = inlinedColumns;
        this.engine = engine;
    }

    /**
     * What the engine runs if it finds the view too stale to read.
     *
     * @param mayCatchUp false where the query is inspected or stored, since tokens are good for one run only
     */
    public StoredQuery queryInPlaceOf(ConnectorSession session, MaterializedView loaded, boolean mayCatchUp)
    {
        MaterializedView view = checked(session, loaded);
        if (!gracePeriod(session, view).isInlined()) {
            return view.definition().query();
        }
        Optional<StoredQuery> caughtUp = mayCatchUp ? caughtUp(session, view) : Optional.empty();
        return caughtUp.orElseGet(() -> ownQuery(session, view));
    }

    public boolean allowsStoredRows(ConnectorSession session, MaterializedView view)
    {
        return gracePeriod(session, checked(session, view)).allowsStoredRows();
    }

    public GracePeriod gracePeriod(ConnectorSession session, MaterializedView view)
    {
        return new GracePeriod(session, view, () -> freshness(session, view));
    }

    /**
     * The engine asks for the definition and then for the freshness. Both rest on one answer, even if an access rule changes in between.
     */
    public Freshness freshness(ConnectorSession session, ViewEntry entry)
    {
        boolean isSetAside = entry instanceof MaterializedView view && view.damage().isPresent();
        Look look = new Look(session.getQueryId(), session.getUser(), entry.name(), isSetAside);
        // A check can analyze a query, and so come back here for the views beneath
        if (!knownFreshness.containsKey(look)) {
            knownFreshness.putIfAbsent(look, catalog.freshness(session, entry));
        }
        return requireNonNull(knownFreshness.get(look));
    }

    private MaterializedView checked(ConnectorSession session, MaterializedView view)
    {
        return gracePeriod(session, view).allowsStoredRows() ? damage.check(session, view, DamageCheck.Rows.VISIBLE) : view;
    }

    private Optional<StoredQuery> caughtUp(ConnectorSession session, MaterializedView view)
    {
        try {
            return stageBudget.admit(session, catalog.qualified(view.name()), () -> caughtUpIfCheaper(session, view));
        }
        catch (RuntimeException e) {
            // The view's own query either works, or fails with the error that the user should see
            log.debug(e, "Cannot combine the stored rows of %s with its sources' changes", view.name());
            return Optional.empty();
        }
    }

    private Optional<StoredQuery> caughtUpIfCheaper(ConnectorSession session, MaterializedView view)
    {
        if (failedReads.recentFailure(session, view).isPresent() || !catchUp.couldBeCheaper(session, view)) {
            return Optional.empty();
        }
        failedReads.watch(session, view);
        return catchUp.of(session, damage.checkOrFail(session, view, DamageCheck.Rows.ALL))
                .filter(CurrentRows::isCheaper)
                .map(CurrentRows::query);
    }

    private StoredQuery ownQuery(ConnectorSession session, MaterializedView view)
    {
        StoredQuery own = engine.prepareForInlining(session, view.definition().query());
        String rows = inlinedColumns.fit(session, view, own.sql());
        return own.withSql(ExpectationSql.enforced(view.name(), view.definition().settings().expectations(), rows));
    }
}
