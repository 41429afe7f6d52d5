package io.trino.plugin.icebergmv.refresh;

import io.airlift.slice.Slice;
import io.trino.filesystem.Locations;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.iceberg.IcebergTableCredentials;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.incremental.Inputs;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.scan.PinnedScans;
import io.trino.plugin.icebergmv.view.FileColumn;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.spi.RefreshType;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.connector.ConnectorInsertTableHandle;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorOutputMetadata;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableCredentials;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTableLayout;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.RetryMode;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.WriterScalingOptions;
import io.trino.spi.statistics.ComputedStatistics;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeManager;
import io.trino.spi.type.VarcharType;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

import static com.google.common.base.Verify.verify;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.iceberg.ColumnIdentity.primitiveColumnIdentity;
import static io.trino.spi.StandardErrorCode.GENERIC_INTERNAL_ERROR;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.TinyintType.TINYINT;

/**
 * Answers the engine's questions about a {@link RefreshTarget}, and follows the transaction's refresh from start to end.
 */
public final class RefreshMetadata
        implements ConnectorMetadata
{
    private final RefreshServices services;
    private final ViewCatalog catalog;
    private final PinnedScans scans;
    private final IcebergMetadata tables;
    private final TypeManager typeManager;
    private final Map<String, RefreshRun> runs = new ConcurrentHashMap<>();
    // A query that is cancelled ends while its analysis goes on
    private final Set<String> endedQueries = ConcurrentHashMap.newKeySet();

    public RefreshMetadata(RefreshServices services, ViewCatalog catalog, PinnedScans scans, IcebergMetadata tables)
    {
        this.services = services;
        this.catalog = catalog;
        this.scans = scans;
        this.tables = tables;
        this.typeManager = catalog.services().typeManager();
    }

    /**
     * To be called before the view is loaded.
     */
    public void awaitTurn(ConnectorSession session, SchemaTableName view)
    {
        boolean isScheduled = services.tickets().request(session, view).filter(request -> request.requester().isEmpty()).isPresent();
        services.turns().await(session.getQueryId(), view, isScheduled, () -> endedQueries.contains(session.getQueryId()));
    }

    /**
     * The query that the engine should run in place of the view's own.
     */
    public String prepare(ConnectorSession session, MaterializedView view)
    {
        RefreshRun run = new RefreshRun(services, session, catalog, scans, view);
        runs.put(session.getQueryId(), run);
        return run.plan().map(RefreshPlan::sql).orElse(view.definition().sql());
    }

    public void start(ConnectorSession session)
    {
        RefreshRun run = run(session);
        if (endedQueries.contains(session.getQueryId())) {
            run.end(session);
        }
        run.start(session);
    }

    public void end(ConnectorSession session)
    {
        endedQueries.add(session.getQueryId());
        try {
            Optional.ofNullable(runs.remove(session.getQueryId())).ifPresent(run -> run.end(session));
        }
        finally {
            services.turns().end(session.getQueryId());
        }
    }

    public boolean isRefreshing(ConnectorSession session)
    {
        return runs.containsKey(session.getQueryId());
    }

    public boolean usesTokens(ConnectorSession session)
    {
        return isRefreshing(session) && run(session).plan().filter(RefreshPlan::usesTokens).isPresent();
    }

    /**
     * The columns whose distinct values this refresh should count.
     */
    public ConnectorTableMetadata countedColumns(ConnectorSession session)
    {
        RefreshPlan plan = plan(session);
        List<ColumnMetadata> columns = plan.visible().columns().stream()
                // S3 Tables takes no statistics files
                .filter(_ -> !Locations.isS3Tables(plan.table().location()))
                .filter(column -> plan.effect() instanceof RefreshPlan.ReplaceAll && column.form() == FileColumn.Form.FOR_READERS && targetType(column).equals(column.field().getType()))
                .map(column -> new ColumnMetadata(column.name(), targetType(column)))
                .collect(toImmutableList());
        return new ConnectorTableMetadata(plan.view().name(), columns);
    }

    @Override
    public SchemaTableName getTableName(ConnectorSession session, ConnectorTableHandle table)
    {
        return ((RefreshTarget) table).view();
    }

    @Override
    public ConnectorTableMetadata getTableMetadata(ConnectorSession session, ConnectorTableHandle table)
    {
        return new ConnectorTableMetadata(
                getTableName(session, table),
                getColumnHandles(session, table).values().stream().map(column -> getColumnMetadata(session, table, column)).collect(toImmutableList()));
    }

    @Override
    public Map<String, ColumnHandle> getColumnHandles(ConnectorSession session, ConnectorTableHandle table)
    {
        RefreshPlan plan = plan(session);
        Map<String, Type> types = new LinkedHashMap<>();
        plan.visible().columns().forEach(column -> types.put(column.name(), targetType(column)));
        types.put("_iceberg_mv_action", TINYINT);
        types.put("_iceberg_mv_row_id", typeManager.fromSqlType(Inputs.ROW_ID_TYPE));
        IntStream.range(0, plan.view().definition().settings().expectations().size()).forEach(index -> types.put("_iceberg_mv_violation_" + index, BOOLEAN));

        Map<String, ColumnHandle> columns = new LinkedHashMap<>();
        types.forEach((name, type) -> columns.put(name, IcebergColumnHandle.optional(primitiveColumnIdentity(columns.size() + 1, name)).columnType(type).build()));
        return columns;
    }

    @Override
    public ColumnMetadata getColumnMetadata(ConnectorSession session, ConnectorTableHandle table, ColumnHandle column)
    {
        return new ColumnMetadata(((IcebergColumnHandle) column).getName(), ((IcebergColumnHandle) column).getType());
    }

    @Override
    public Optional<ConnectorTableLayout> getInsertLayout(ConnectorSession session, ConnectorTableHandle table)
    {
        RefreshPlan plan = plan(session);
        Set<Integer> partitionedBy = RefreshWriteHandle.partitionColumns(plan.table(), typeManager).stream()
                .map(column -> column.getBaseColumnIdentity().getId())
                .collect(toImmutableSet());
        // The engine would compute partitions from values that the writer has yet to convert
        if (plan.visible().columns().stream().anyMatch(column -> partitionedBy.contains(column.field().getId()) && !targetType(column).equals(column.field().getType()))) {
            return Optional.empty();
        }
        return tables.getInsertLayout(session, Handles.of(plan.view().name(), plan.table(), OptionalLong.empty(), plan.table().schema()));
    }

    @Override
    public WriterScalingOptions getInsertWriterScalingOptions(ConnectorSession session, ConnectorTableHandle table)
    {
        return WriterScalingOptions.ENABLED;
    }

    @Override
    public Optional<ConnectorTableCredentials> getTableCredentials(ConnectorSession session, ConnectorTableHandle table)
    {
        return catalog.table(session, getTableName(session, table)).map(view -> IcebergTableCredentials.forFileIO(view.io()));
    }

    @Override
    public ConnectorInsertTableHandle beginRefreshMaterializedView(
            ConnectorSession session,
            ConnectorTableHandle table,
            List<ConnectorTableHandle> sources,
            boolean hasForeignSources,
            RetryMode retryMode,
            RefreshType refreshType)
    {
        RefreshPlan plan = plan(session);
        verify(!plan.usesTokens() || (!hasForeignSources && sources.stream().allMatch(Handles::isPinned)), "The refresh of %s reads a table that its plan did not pin", plan.view().name());
        return RefreshWriteHandle.of(plan, typeManager);
    }

    @Override
    public Optional<ConnectorOutputMetadata> finishRefreshMaterializedView(
            ConnectorSession session,
            ConnectorTableHandle table,
            ConnectorInsertTableHandle insert,
            Collection<Slice> fragments,
            Collection<ComputedStatistics> statistics,
            List<ConnectorTableHandle> sources,
            boolean hasForeignSources,
            boolean hasTableFunctions,
            boolean hasNonDeterministicFunctions)
    {
        run(session).commit(session, fragments, statistics);
        return Optional.empty();
    }

    /**
     * The stored type where the engine's cast to it changes nothing, so that the engine can partition and count by it.
     */
    private Type targetType(FileColumn column)
    {
        boolean castsFreely = switch (column.type()) {
            case VarcharType _, TimeType _, TimestampType _, TimestampWithTimeZoneType _ -> column.codec(typeManager.getTypeOperators()).encoder().keepsBlocks();
            default -> false;
        };
        return castsFreely ? column.field().getType() : column.type();
    }

    private RefreshRun run(ConnectorSession session)
    {
        RefreshRun run = runs.get(session.getQueryId());
        if (run == null) {
            throw new TrinoException(GENERIC_INTERNAL_ERROR, "The statement was not recognized as a refresh, or has ended");
        }
        return run;
    }

    private RefreshPlan plan(ConnectorSession session)
    {
        return run(session).plan().orElseThrow();
    }
}
