package io.trino.plugin.icebergmv.rewrite;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.NotMaintainableException;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.catalog.DamageCheck;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.common.protocol.JoinUse;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.protocol.Request;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.plugin.icebergmv.incremental.state.StoredGroups;
import io.trino.plugin.icebergmv.maintain.Backlog;
import io.trino.plugin.icebergmv.maintain.Increment;
import io.trino.plugin.icebergmv.maintain.Increments;
import io.trino.plugin.icebergmv.maintain.InspectedView;
import io.trino.plugin.icebergmv.maintain.Purpose;
import io.trino.plugin.icebergmv.maintain.QueryInspector;
import io.trino.plugin.icebergmv.proof.JoinVariant;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.spi.connector.ConnectorTableHandle;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.STALE;

/**
 * Gives query rewrite the stores of a view's distinct values. The view's own rows have been opened, and so checked, before.
 */
final class StoredValues
{
    private final PinnedScans scans;
    private final QueryInspector inspector;
    private final Increments increments;
    private final DamageCheck damage;

    @Inject
    StoredValues(PinnedScans scans, QueryInspector inspector, Increments increments, DamageCheck damage)
    {
        this.scans = scans;
        this.inspector = inspector;
        this.increments = increments;
        this.damage = damage;
    }

    static Reply.ValueStore toReply(StoredGroups.ValueStore values)
    {
        Store store = values.store();
        return new Reply.ValueStore(store.name(), List.copyOf(store.types()), values.keyPositions(), values.countPositions(), values.hasEveryGroup());
    }

    Reply.Rows open(ViewOffer offer, Request.OpenValues request, Consumer<ConnectorTableHandle> storedRows)
    {
        offer.checkFiles(damage, DamageCheck.Rows.ALL);
        String name = request.store().name();
        long rows = SnapshotLineage.recordCount(offer.view().table(), offer.state().contents().snapshotId(name));
        if (request.withChanges()) {
            return new Reply.Rows(Optional.of(withChanges(offer, name, request.joins())), rows, Optional.empty());
        }
        // The version vouches that the store still has these types
        List<Column> columns = request.store().types().stream().map(Column::new).toList();
        storedRows.accept(scans.storeRows(offer.session(), offer.view(), new Store(0, name, columns)));
        return new Reply.Rows(Optional.empty(), rows, Optional.empty());
    }

    private Reply.Query withChanges(ViewOffer offer, String store, List<JoinUse> joins)
    {
        InspectedView inspected = JoinVariant.of(offer.inspect(inspector), joins).orElseThrow();
        if (Backlog.of(inspected) instanceof Backlog.Rows backlog
                && increments.of(inspected, backlog, new Purpose.Query(Set.of())) instanceof Outcome.Possible(Increment increment)
                && NotMaintainableException.catching(() -> increment.rules().storedGroups().orElseThrow().currentValues(store, increment.inputs()))
                        instanceof Outcome.Possible(String sql)) {
            StoredQuery own = offer.view().definition().query();
            return RewriteRequests.toReply(
                    offer,
                    new StoredQuery(sql, Optional.of(offer.catalog().name()), Optional.of(PinnedScans.SCHEMA), own.path(), own.owner()));
        }
        throw STALE.because("A source has changed, and the view's distinct values cannot be brought up to date incrementally. Refresh it");
    }
}
