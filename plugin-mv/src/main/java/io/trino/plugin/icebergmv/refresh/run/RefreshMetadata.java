package io.trino.plugin.icebergmv.refresh.run;

import com.google.inject.Inject;
import io.airlift.slice.Slice;
import io.trino.filesystem.Locations;
import io.trino.plugin.iceberg.ColumnIdentity;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.iceberg.IcebergTableCredentials;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.incremental.Inputs;
import io.trino.plugin.icebergmv.refresh.plan.RefreshPlan;
import io.trino.plugin.icebergmv.refresh.write.RefreshWriteHandle;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.view.FileColumn;
import io.trino.plugin.icebergmv.view.FileFields;
import io.trino.spi.RefreshType;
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
import java.util.stream.IntStream;

import static com.google.common.base.Verify.verify;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.iceberg.ColumnIdentity.primitiveColumnIdentity;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.TinyintType.TINYINT;

/**
 * Answers the engine's questions about a {@link RefreshTarget}.
 */
public final class RefreshMetadata
        implements ConnectorMetadata
{
    private final RefreshRuns runs;
    private final ViewCatalog catalog;
    private final IcebergMetadata tables;
    private final TypeManager typeManager;

    @Inject
    public RefreshMetadata(RefreshRuns runs, ViewCatalog catalog, IcebergMetadata tables, TypeManager typeManager)
    {
        this.runs = runs;
        this.catalog = catalog;
        this.tables = tables;
        this.typeManager = typeManager;
    }

    /**
     * The columns whose distinct values the query should count, if it is a refresh.
     */
    public Optional<ConnectorTableMetadata> countedColumns(ConnectorSession session)
    {
        if (!runs.isRefreshing(session)) {
            return Optional.empty();
        }
        RefreshPlan plan = runs.plan(session);
        List<ColumnMetadata> columns = visibleFields(plan).columns().stream()
                // S3 Tables takes no statistics files
                .filter(_ -> !Locations.isS3Tables(plan.table().location()))
                .filter(_ -> plan.effect() instanceof RefreshPlan.ReplaceAll)
                .filter(column -> column.form() == FileColumn.Form.FOR_READERS && targetType(column).equals(column.field().getType()))
                .map(column -> new ColumnMetadata(column.name(), targetType(column)))
                .collect(toImmutableList());
        return Optional.of(new ConnectorTableMetadata(plan.view().name(), columns));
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
        RefreshPlan plan = runs.plan(session);
        Map<String, Type> types = new LinkedHashMap<>();
        visibleFields(plan).columns().forEach(column -> types.put(column.name(), targetType(column)));
        String prefix = FileFields.privatePrefix(plan.table().schema());
        // The columns of further stores follow the view's own
        List<Type> values = plan.query().program().columns().types();
        IntStream.range(types.size(), values.size()).forEach(index -> types.put(prefix + "value_" + index, values.get(index)));
        types.put(prefix + "store", TINYINT);
        types.put(prefix + "action", TINYINT);
        types.put(prefix + "row_id", Inputs.ROW_ID_TYPE);
        IntStream.range(0, plan.view().definition().settings().expectations().size()).forEach(index -> types.put(prefix + "violation_" + index, BOOLEAN));

        Map<String, ColumnHandle> columns = new LinkedHashMap<>();
        types.forEach((name, type) -> {
            ColumnIdentity identity = primitiveColumnIdentity(columns.size() + 1, name);
            columns.put(name, IcebergColumnHandle.optional(identity).columnType(type).build());
        });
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
        RefreshPlan plan = runs.plan(session);
        Set<Integer> partitionedBy = RefreshWriteHandle.partitionColumns(plan.table(), typeManager).stream()
                .map(column -> column.getBaseColumnIdentity().getId())
                .collect(toImmutableSet());
        // The engine would compute partitions from values that the writer has yet to convert
        boolean isConverted = visibleFields(plan).columns().stream()
                .anyMatch(column -> partitionedBy.contains(column.field().getId()) && !targetType(column).equals(column.field().getType()));
        if (isConverted) {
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
        RefreshPlan plan = runs.plan(session);
        verify(
                !plan.query().usesTokens() || (!hasForeignSources && sources.stream().allMatch(Handles::isPinned)),
                "The refresh of %s reads a table that its plan did not pin",
                plan.view().name());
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
        runs.run(session).commit(session, fragments, statistics);
        return Optional.empty();
    }

    private static FileFields visibleFields(RefreshPlan plan)
    {
        return plan.target().fieldsOf(plan.query().program().columns().rows());
    }

    /**
     * The stored type where the engine's cast to it changes nothing, so that the engine can partition and count by it.
     */
    private Type targetType(FileColumn column)
    {
        boolean castsFreely = switch (column.type()) {
            case VarcharType _, TimeType _, TimestampType _, TimestampWithTimeZoneType _ ->
                    column.codec(typeManager.getTypeOperators()).encoder().keepsBlocks();
            default -> false;
        };
        return castsFreely ? column.field().getType() : column.type();
    }
}
