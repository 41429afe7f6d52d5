package io.trino.plugin.icebergmv.rewrite;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.maintain.InspectedQuery;
import io.trino.plugin.icebergmv.maintain.QueryInspector;
import io.trino.plugin.icebergmv.maintain.StateRows;
import io.trino.plugin.icebergmv.maintain.TableFacts;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.changes.SnapshotLineage.summaryCount;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.NOT_FOUND;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.UNTRACKED;
import static org.apache.iceberg.SnapshotSummary.ADDED_EQ_DELETES_PROP;
import static org.apache.iceberg.SnapshotSummary.ADDED_POS_DELETES_PROP;
import static org.apache.iceberg.SnapshotSummary.ADDED_RECORDS_PROP;
import static org.apache.iceberg.SnapshotSummary.DELETED_RECORDS_PROP;
import static org.apache.iceberg.SnapshotSummary.TOTAL_FILE_SIZE_PROP;

/**
 * Answers the advisor, which asks about views that do not exist.
 */
final class Proposals
{
    private final ViewCatalog catalog;
    private final QueryInspector inspector;
    private final Set<String> schemas;

    @Inject
    Proposals(ViewCatalog catalog, QueryInspector inspector, RewriteConfig config)
    {
        this.catalog = catalog;
        this.inspector = inspector;
        this.schemas = config.getSchemas();
    }

    /**
     * @throws Rejection unless {@code explain_mv} would call it incremental
     */
    Reply.Definitions define(ConnectorSession session, String sql)
    {
        StoredQuery text = new StoredQuery(sql, Optional.of(catalog.name()), Optional.empty(), List.of(), Optional.empty());
        InspectedQuery query = inspector.inspect(session, catalog, text);
        Optional<Reason> obstacle = query.forecast(TableFacts.of(session, catalog)).whyRecomputed().or(query::uncertainty);
        if (obstacle.isPresent() || !(query.maintenance() instanceof Outcome.Possible(Maintenance rules))) {
            throw UNTRACKED.because("A view would not refresh incrementally. " + obstacle.map(Reason::message).orElse(""));
        }
        return definitions(Reply.Query::ofQualified, sql, IntStream.range(0, query.columnTypes().size()).boxed().toList(), StateRows.of(rules));
    }

    static Reply.Definitions definitions(Function<String, Reply.Query> toQuery, String sql, List<Integer> positions, Optional<StateRows> state)
    {
        Optional<Reply.Definition> withState = state.map(rows -> new Reply.Definition(
                toQuery.apply(rows.definition()),
                rows.stateTypes(),
                IntStream.range(0, positions.size() + rows.furtherColumns()).boxed().toList(),
                rows.valueStores().stream().map(StoredValues::toReply).toList()));
        Reply.Definition declared = new Reply.Definition(toQuery.apply(sql), List.of(), positions, List.of());
        return new Reply.Definitions(Stream.concat(Stream.of(declared), withState.stream()).toList());
    }

    Reply.TableSize measure(ConnectorSession session, SchemaTableName name, Instant since)
    {
        TableMetadata table = catalog.table(session, name)
                .orElseThrow(() -> NOT_FOUND.because("Table %s no longer exists".formatted(name)))
                .operations().current();
        OptionalLong snapshotId = SnapshotLineage.currentSnapshotId(table);
        List<Snapshot> commits = SnapshotLineage.changesSince(table, since);
        return new Reply.TableSize(
                SourceState.uuidOf(table),
                snapshotId,
                SnapshotLineage.recordCount(table, snapshotId),
                snapshotId.isPresent() ? summaryCount(table.currentSnapshot(), TOTAL_FILE_SIZE_PROP) : 0,
                commits.stream().mapToLong(Proposals::changedRows).sum(),
                commits.size(),
                schemas.isEmpty() || schemas.contains(name.getSchemaName()) ? name.getSchemaName() : Collections.min(schemas));
    }

    private static long changedRows(Snapshot commit)
    {
        return Stream.of(ADDED_RECORDS_PROP, DELETED_RECORDS_PROP, ADDED_POS_DELETES_PROP, ADDED_EQ_DELETES_PROP)
                .mapToLong(key -> summaryCount(commit, key))
                .sum();
    }
}
