package io.trino.plugin.icebergmv.rewrite;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.common.protocol.Request.Tolerance;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.trino.Caller;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.FreshnessCheck;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.TableMetadata;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

import static io.airlift.units.Duration.succinctDuration;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.STALE;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.UNTRACKED;
import static io.trino.plugin.icebergmv.rewrite.RewriteSessionProperties.QUERY_REWRITE_MAX_STALENESS;
import static io.trino.plugin.icebergmv.rewrite.RewriteSessionProperties.maxStaleness;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Decides whether a view that is behind may answer as it is stored. A session accepts the age of rows, and nothing else.
 */
final class AcceptedStaleness
{
    private final ViewCatalog catalog;
    private final ViewDirectory directory;
    private final Set<Read> exactReads = ConcurrentHashMap.newKeySet();

    private record Read(String queryId, SchemaTableName table) {}

    @Inject
    AcceptedStaleness(ViewCatalog catalog, ViewDirectory directory)
    {
        this.catalog = catalog;
        this.directory = directory;
    }

    /**
     * A plan shows neither that a query named the present version of a table, nor that a scan decides what the user may see.
     * The session of a policy has no catalog properties, so this cannot wait for one that accepts staleness.
     */
    void noteRead(ConnectorSession session, SchemaTableName table, boolean isVersioned)
    {
        if (isVersioned || (!directory.isEmpty() && Caller.isInPolicy())) {
            exactReads.add(new Read(session.getQueryId(), table));
        }
    }

    /**
     * How far the view is behind.
     *
     * @throws Rejection if it may not answer as it is stored
     */
    Duration of(ViewOffer offer, List<IcebergTableHandle> scans, Tolerance tolerance, FreshnessCheck check)
    {
        ConnectorSession session = offer.session();
        if (tolerance == Tolerance.NONE) {
            throw refusal("does not apply to a statement that writes, to a table named through an alias, "
                    + "or where new rows could make the view fail or move rows out of its range");
        }
        if (scans.stream().anyMatch(scan -> exactReads.contains(new Read(session.getQueryId(), scan.getSchemaTableName())))) {
            throw refusal("does not apply to a table that is read at a named version, or by a row filter or a column mask");
        }
        Optional<Duration> staleness = Optional.empty();
        if (lacksOnlyRows(session, offer.view(), offer.state(), check, new HashSet<>())) {
            Freshness freshness = check.of(offer.view());
            staleness = freshness.staleness(freshness.lastFreshTime(), session.getStart());
        }
        if (staleness.isEmpty()) {
            throw refusal("covers only changes to rows, and something that the view reads was replaced, altered or rolled back, or has lost its history");
        }
        if (staleness.get().compareTo(maxStaleness(session).toJavaTime()) > 0) {
            throw refusal("is %s, and the view is behind by %s".formatted(maxStaleness(session), succinctDuration(staleness.get().toMillis(), MILLISECONDS)));
        }
        if (tolerance == Tolerance.APPENDS && !offer.state().sources().stream().allMatch(source -> hasOnlyGrown(session, source))) {
            throw refusal("does not apply, since the view holds only some of the query's rows, and a row may have moved between those and the rest");
        }
        return staleness.get();
    }

    private boolean lacksOnlyRows(ConnectorSession session, MaterializedView view, RefreshState state, FreshnessCheck check, Set<RefreshState> seen)
    {
        if (!seen.add(state)) {
            return true;
        }
        if (state.context().restricted() || !state.hasExpectationsOf(view.definition()) || !check.meansTheSame(view, state)) {
            return false;
        }
        return state.sources().stream().allMatch(source -> switch (source.kind()) {
            case TABLE -> table(session, source).filter(table -> hasOnlyOtherRows(source, table)).isPresent();
            case STORED_VIEW -> catalog.find(session, source.tableName()).orElse(null) instanceof MaterializedView inner &&
                    inner.refreshOfRowsReadBy(source)
                            .filter(read -> read.context().uncertainty().isEmpty() && lacksOnlyRows(session, inner, read, check, seen))
                            .isPresent();
            case LOGICAL_VIEW, INLINED_VIEW -> true;
            case UNTRACKED -> false;
        });
    }

    // CREATE OR REPLACE keeps a table's uuid, but no commits lead from its old rows to its new ones
    private static boolean hasOnlyOtherRows(SourceState source, TableMetadata table)
    {
        OptionalLong present = SnapshotLineage.currentSnapshotId(table);
        return source.hasUuidOf(table) &&
                source.changedColumn(table).isEmpty() &&
                (SnapshotLineage.haveSameRows(table, source.snapshotId(), present) ||
                        SnapshotLineage.firstChangeTime(table, source.snapshotId(), present).isPresent());
    }

    private boolean hasOnlyGrown(ConnectorSession session, SourceState source)
    {
        return !source.hasSnapshots() || table(session, source)
                .filter(table -> hasOnlyOtherRows(source, table))
                .filter(table -> !SnapshotLineage.hasRemovalBetween(table, source.snapshotId(), SnapshotLineage.currentSnapshotId(table)))
                .isPresent();
    }

    private Optional<TableMetadata> table(ConnectorSession session, SourceState source)
    {
        return catalog.table(session, source.tableName()).map(table -> table.operations().current());
    }

    private static Rejection refusal(String predicate)
    {
        return STALE.because(QUERY_REWRITE_MAX_STALENESS + " " + predicate);
    }
}
