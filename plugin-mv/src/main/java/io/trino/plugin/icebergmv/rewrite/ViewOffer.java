package io.trino.plugin.icebergmv.rewrite;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.catalog.DamageCheck;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.common.protocol.JoinUse;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.maintain.CatchUp;
import io.trino.plugin.icebergmv.maintain.CurrentRows;
import io.trino.plugin.icebergmv.maintain.InspectedQuery;
import io.trino.plugin.icebergmv.maintain.InspectedView;
import io.trino.plugin.icebergmv.maintain.QueryInspector;
import io.trino.plugin.icebergmv.proof.JoinVariant;
import io.trino.plugin.icebergmv.rewrite.RewriteSessionProperties.WhenStale;
import io.trino.plugin.icebergmv.view.Expectation;
import io.trino.plugin.icebergmv.view.FreshnessCheck;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceColumns;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.security.AccessDeniedException;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.TableMetadata;

import java.util.List;
import java.util.Optional;

import static io.trino.plugin.iceberg.IcebergSessionProperties.isQueryPartitionFilterRequired;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.DAMAGED;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.OTHER_SNAPSHOT;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.PARTITION_FILTER_REQUIRED;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.STALE;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.UNTRACKED;
import static io.trino.plugin.icebergmv.rewrite.RewriteSessionProperties.whenStale;
import static io.trino.spi.ErrorType.USER_ERROR;

/**
 * Compares a view with the data that a query's scans read. Both were loaded in the query's transaction,
 * so a commit that comes in between changes nothing.
 */
record ViewOffer(ConnectorSession session, ViewCatalog catalog, MaterializedView view, RefreshState state)
{
    /**
     * @throws Rejection unless the view's query means today what it did at the last refresh
     */
    InspectedView inspect(QueryInspector inspector)
    {
        InspectedView inspected;
        try {
            inspected = inspector.inspect(session, catalog, view);
        }
        catch (TrinoException e) {
            if (e instanceof AccessDeniedException) {
                throw STALE.because("The view's owner may no longer read all that its query does. Grant that again, or give the view another owner");
            }
            // As when a column that it reads is gone
            throw e.getErrorCode().getType() == USER_ERROR ? sourcesRedefined() : e;
        }
        InspectedQuery query = inspected.query();
        if (!QueryMeaning.isUnchanged(state, query)) {
            throw sourcesRedefined();
        }
        // The last refresh may have known less of the query's functions, under another release or configuration
        if ((query.uncertainty().isPresent() && !RollingWindows.readsOnlyTheClock(state, query))
                || !state.context().sessionValues().keySet().containsAll(query.analyzed().sessionValues().keySet())) {
            throw UNTRACKED.because("The view's rows depend on more than its last refresh recorded. Refresh it in full");
        }
        return inspected;
    }

    /**
     * Whether the stored rows were computed from the very rows that the scans read.
     *
     * @throws Rejection if they differ in more than rows, or if the scans are not all of the present
     */
    boolean isComputedFrom(List<IcebergTableHandle> scans, FreshnessCheck freshness)
    {
        if (isQueryPartitionFilterRequired(session) && view.table().spec().isPartitioned()) {
            throw PARTITION_FILTER_REQUIRED.because("The view is partitioned, and the session requires a filter on the partitions of each table that is read");
        }
        if (!freshness.meansTheSame(view, state)) {
            throw STALE.because("A view or routine that the view reads, or an access rule for its owner, has changed. mv_freshness has the cause");
        }

        boolean sameRows = true;
        boolean present = true;
        for (IcebergTableHandle scan : scans) {
            TableMetadata table = catalog.table(session, scan.getSchemaTableName()).orElseThrow().operations().current();
            SourceState source = state.sources().stream()
                    .filter(candidate -> candidate.hasSnapshots() && candidate.tableName().equals(scan.getSchemaTableName()))
                    .filter(candidate -> candidate.hasUuidOf(table) && candidate.rereadColumn(table).isEmpty())
                    .filter(candidate -> candidate.changedColumn(SchemaParser.fromJson(scan.getTableSchemaJson())).isEmpty())
                    .findFirst()
                    .orElseThrow(ViewOffer::sourcesRedefined);
            sameRows &= SnapshotLineage.haveSameRows(table, source.snapshotId(), scan.getSnapshotId());
            present &= SnapshotLineage.haveSameRows(table, scan.getSnapshotId(), SnapshotLineage.currentSnapshotId(table));
        }
        if (!sameRows && !present) {
            throw OTHER_SNAPSHOT.because("The query reads another version of a table than the view was computed from");
        }
        return sameRows;
    }

    /**
     * @throws Rejection if the stored rows cannot be combined with the change since, or should not be
     */
    CurrentRows catchUp(CatchUp catchUp, DamageCheck damage, List<Integer> columns, List<JoinUse> joins)
    {
        WhenStale policy = whenStale(session);
        // Either of the last two could fail the query
        if (policy == WhenStale.NEVER
                || isQueryPartitionFilterRequired(session)
                || state.context().expectations().stream().anyMatch(expectation -> expectation.action() == Expectation.Action.FAIL)) {
            throw STALE.because("A source has changed since the last refresh. Refresh the view");
        }
        if (policy == WhenStale.IF_CHEAPER && !catchUp.couldBeCheaper(session, view)) {
            throw baseTablesCheaper();
        }
        // An error in computing the view's expressions would quote the row that caused it
        if (!state.sources().stream().filter(SourceState::hasSnapshots).allMatch(this::isOpenToUser)) {
            throw STALE.because("A source has changed, and the change holds rows or columns that you may not read. Refresh the view");
        }
        if (!JoinChecks.holdForNewRows(state, joins)) {
            throw STALE.because("A source has changed, and a table that the query omits is not known to have unique keys. Refresh the view");
        }
        checkFiles(damage, DamageCheck.Rows.ALL);
        CurrentRows rows = catchUp.of(session, view, columns, inspected -> JoinVariant.of(inspected, joins))
                .orElseThrow(() -> STALE.because("A source has changed, and the view cannot be brought up to date incrementally. Refresh it"));
        if (policy == WhenStale.IF_CHEAPER && !rows.isCheaper()) {
            throw baseTablesCheaper();
        }
        return rows;
    }

    /**
     * @throws Rejection if a scan of these rows could not be planned
     */
    void checkFiles(DamageCheck check, DamageCheck.Rows rows)
    {
        Optional<String> damage = check.checkOrFail(session, view, rows).damage();
        if (damage.isPresent()) {
            throw DAMAGED.because(damage.get());
        }
    }

    private boolean isOpenToUser(SourceState source)
    {
        List<String> columns = catalog.find(session, source.tableName())
                .map(inner -> inner.usable().definition().columnNames())
                .orElseGet(() -> Lists.transform(source.fields(), SourceColumns.Field::name));
        return catalog.mayRead(session, source.qualifiedName(), ImmutableSet.copyOf(columns));
    }

    private static Rejection baseTablesCheaper()
    {
        return STALE.because("A source has changed, and combining the view with the change is estimated to cost more than the base tables. Refresh the view");
    }

    static Rejection sourcesRedefined()
    {
        return STALE.because("The view, or a table, column, view or routine that it reads, was replaced or altered since the last refresh. Refresh the view");
    }
}
