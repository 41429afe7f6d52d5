package io.trino.plugin.icebergmv.rewrite;

import com.google.common.collect.Lists;
import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.changes.FileChange;
import io.trino.plugin.icebergmv.changes.LiveFile;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.protocol.Request;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.StateChoice;
import io.trino.plugin.icebergmv.maintain.Backlog;
import io.trino.plugin.icebergmv.maintain.InspectedView;
import io.trino.plugin.icebergmv.maintain.QueryInspector;
import io.trino.plugin.icebergmv.rewrite.StoredLateTimes.StateColumn;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.TableMetadata;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.ROUNDED_TIME;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.STALE;

/**
 * Tells where a view's rows, and the change since, have timestamps that rounding could move into the next period.
 */
final class LateTimeLookup
{
    private final KnownLateTimes known;
    private final StoredLateTimes storedTimes;
    private final QueryInspector inspector;

    @Inject
    LateTimeLookup(KnownLateTimes known, StoredLateTimes storedTimes, QueryInspector inspector)
    {
        this.known = known;
        this.storedTimes = storedTimes;
        this.inspector = inspector;
    }

    /**
     * @throws Rejection if not even the column's bounds are known
     */
    Reply.LateTimes find(ViewOffer offer, Request.FindLateTimes request)
    {
        IcebergTableHandle scan = (IcebergTableHandle) request.scan();
        try {
            return new Reply.LateTimes(proved(offer, scan.getSchemaTableName(), request), Optional.empty());
        }
        catch (Rejection unproved) {
            BaseTable table = offer.catalog().table(offer.session(), scan.getSchemaTableName()).orElseThrow();
            OptionalLong snapshotId = request.withChanges() ? scan.getSnapshotId() : behindStoredRows(offer, scan, table.operations().current());
            if (SnapshotLineage.hasExpired(table.operations().current(), snapshotId)) {
                throw unproved;
            }
            Map<Long, Long> bounds = known.times(List.of(table.uuid(), snapshotId, table.schema().schemaId(), request.column()), () -> {
                List<LiveFile> files = snapshotId.isEmpty() ? List.of() : LiveFile.listAll(table, snapshotId.getAsLong());
                return TimeBounds.of(Lists.transform(files, LiveFile::file), table.schema(), request.column()).orElseThrow(() -> unproved);
            });
            return new Reply.LateTimes(bounds, Optional.of(Reply.Rejected.of(unproved)));
        }
    }

    // A view whose staleness is accepted can hold rows that the scan's files no longer do
    private static OptionalLong behindStoredRows(ViewOffer offer, IcebergTableHandle scan, TableMetadata table)
    {
        OptionalLong refreshed = offer.state().sources().stream()
                .filter(source -> source.hasSnapshots() && source.tableName().equals(scan.getSchemaTableName()))
                .findFirst()
                .orElseThrow(ViewOffer::sourcesRedefined)
                .snapshotId();
        return SnapshotLineage.haveSameRows(table, refreshed, scan.getSnapshotId()) ? scan.getSnapshotId() : refreshed;
    }

    private Map<Long, Long> proved(ViewOffer offer, SchemaTableName table, Request.FindLateTimes request)
    {
        String uuid = offer.view().table().uuid();
        Optional<StateColumn> found = offer.state().contents().keptState().contains(StateChoice.LATE_TIMES)
                ? known.column(List.of(uuid, request.version(), table, request.column()), () -> stateColumn(offer, table, request.column()))
                : Optional.empty();
        StateColumn column = found.orElseThrow(() -> ROUNDED_TIME.because(
                ("The query's cast or format rounds %s, which can move a row into the next period, and the view does not record where that happens. "
                        + "Refresh it in full: a view records that if it merges changes into its groups, and has no HAVING").formatted(request.column())));

        Map<Long, Long> stored = storedTimes.of(offer, column).orElseThrow(() -> ROUNDED_TIME.because(
                "The query rounds %s, and too many of the view's periods have rows in their last second".formatted(request.column())));
        if (!request.withChanges()) {
            return stored;
        }
        Map<Long, Long> spans = new HashMap<>(stored);
        ofChange(offer.inspect(inspector), table, request.column())
                .orElseThrow(() -> STALE.because(
                        "The query rounds %s, and nothing tells which rows changed since the last refresh round into the next period. Refresh the view"
                                .formatted(request.column())))
                .forEach((low, high) -> spans.merge(low, high, Math::max));
        return spans;
    }

    private Optional<StateColumn> stateColumn(ViewOffer offer, SchemaTableName table, String column)
    {
        if (offer.inspect(inspector).query().maintenance() instanceof Outcome.Possible(Maintenance rules)
                && rules.signatures().equals(offer.state().contents().signatures())) {
            return rules.lateTimesPosition(table, column).stream().mapToObj(position -> new StateColumn(position, rules.stateTypes())).findFirst();
        }
        return Optional.empty();
    }

    // No refresh has seen the new rows, so they may be late anywhere within the bounds of their files. A change to another table can join any row
    private static Optional<Map<Long, Long>> ofChange(InspectedView inspected, SchemaTableName table, String column)
    {
        if (!(Backlog.of(inspected) instanceof Backlog.Rows backlog)
                || !backlog.changes().keySet().stream().allMatch(source -> source.getSchemaTableName().equals(table))) {
            return Optional.empty();
        }
        List<DataFile> files = backlog.changes().values().stream()
                .flatMap(source -> source.change().files().stream())
                .filter(FileChange::mayAddRows)
                .map(change -> change.live().file())
                .toList();
        return TimeBounds.of(files, inspected.table(table).schema(), column);
    }
}
