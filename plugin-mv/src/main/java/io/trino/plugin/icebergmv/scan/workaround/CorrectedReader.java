package io.trino.plugin.icebergmv.scan.workaround;

import io.trino.filesystem.TrinoFileSystem;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergFileSystemFactory;
import io.trino.plugin.iceberg.IcebergPageSourceProvider;
import io.trino.plugin.iceberg.IcebergSplit;
import io.trino.plugin.iceberg.IcebergTableCredentials;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.iceberg.delete.DeleteFile;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.scan.accelerate.ListedDeletes;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.ConnectorPageSourceProvider;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplit;
import io.trino.spi.connector.ConnectorTableCredentials;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.DynamicFilter;
import io.trino.spi.connector.MemoryContext;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;

import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.memory.context.AggregatedMemoryContext.newSimpleAggregatedMemoryContext;

/**
 * Trino's Iceberg reader, less its faults with the two zeros, widened columns and nested delete keys.
 * It serves plain queries too, so that they agree with views.
 */
public final class CorrectedReader
        implements ConnectorPageSourceProvider
{
    private final IcebergPageSourceProvider trino;
    private final IcebergFileSystemFactory fileSystemFactory;
    private final NestedKeyDeletes nestedKeyDeletes;

    public CorrectedReader(IcebergPageSourceProvider trino, IcebergFileSystemFactory fileSystemFactory, TypeManager typeManager)
    {
        this.trino = trino;
        this.fileSystemFactory = fileSystemFactory;
        this.nestedKeyDeletes = new NestedKeyDeletes(typeManager);
    }

    public IcebergPageSourceProvider trino()
    {
        return trino;
    }

    @Override
    public ConnectorPageSource createPageSource(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorSplit connectorSplit,
            ConnectorTableHandle connectorTable,
            Optional<ConnectorTableCredentials> credentials,
            List<ColumnHandle> columns,
            DynamicFilter dynamicFilter,
            MemoryContext memoryContext)
    {
        if (!(connectorSplit instanceof IcebergSplit split) || !(connectorTable instanceof IcebergTableHandle table)) {
            return trino.createPageSource(transaction, session, connectorSplit, connectorTable, credentials, columns, dynamicFilter, memoryContext);
        }
        TupleDomain<IcebergColumnHandle> predicate = table.getUnenforcedPredicate()
                .intersect(dynamicFilter.getCurrentPredicate().transformKeys(IcebergColumnHandle.class::cast));
        IcebergTableHandle filtered = predicate.isAll() ? table : Handles.withPredicate(table, FloatRanges.restate(predicate));
        ConnectorSession reading = WidenedColumns.forReading(session, table);
        BiFunction<IcebergSplit, List<ColumnHandle>, ConnectorPageSource> reader =
                (part, fields) -> trino.createPageSource(transaction, reading, part, filtered, credentials, fields, DynamicFilter.EMPTY, memoryContext);
        if (ListedDeletes.areAllListed(split.deletes())) {
            return reader.apply(split, columns);
        }

        Schema schema = SchemaParser.fromJson(table.getTableSchemaJson());
        List<DeleteFile> nested = split.deletes().stream().filter(delete -> NestedKeyDeletes.hasNestedKey(delete, schema)).collect(toImmutableList());
        if (nested.isEmpty()) {
            return reader.apply(split, columns);
        }
        IcebergSplit withOtherDeletes = Handles.withDeletes(
                split,
                split.deletes().stream().filter(delete -> !nested.contains(delete)).collect(toImmutableList()));
        TrinoFileSystem fileSystem = fileSystemFactory.create(session.getIdentity(), (IcebergTableCredentials) credentials.orElseThrow());
        return nestedKeyDeletes.liveRows(
                split,
                schema,
                nested,
                columns,
                fields -> reader.apply(withOtherDeletes, fields),
                (delete, keys, all) -> trino.openDeleteFile(session, fileSystem, delete, keys, all, newSimpleAggregatedMemoryContext()));
    }

    @Override
    public long getMemoryUsage()
    {
        return trino.getMemoryUsage() + nestedKeyDeletes.getMemoryUsage();
    }
}
