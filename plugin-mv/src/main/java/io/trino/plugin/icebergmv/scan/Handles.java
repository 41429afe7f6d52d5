package io.trino.plugin.icebergmv.scan;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergSplit;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.iceberg.delete.DeleteFile;
import io.trino.plugin.icebergmv.scan.accelerate.Accelerators;
import io.trino.plugin.icebergmv.scan.pinned.FileScanHandle;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.plugin.icebergmv.scan.workaround.WidenedColumns;
import io.trino.plugin.icebergmv.view.FileColumn;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.TypeOperators;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiFunction;

import static com.google.common.base.Strings.nullToEmpty;
import static io.trino.plugin.iceberg.ExpressionConverter.isConvertibleToIcebergExpression;

/**
 * Makes and changes the handles and splits of Trino's Iceberg connector.
 */
public final class Handles
{
    private static final String PINNED_PROPERTY = StoredFormat.PROPERTY_PREFIX + "pinned";
    private static final String UUID_PROPERTY = StoredFormat.PROPERTY_PREFIX + "table-uuid";
    private static final String VIEW_PROPERTY = StoredFormat.PROPERTY_PREFIX + "view";

    private Handles() {}

    /**
     * A snapshot under any schema. Trino's own versioned handles carry the schema of their snapshot.
     */
    public static IcebergTableHandle of(SchemaTableName name, TableMetadata table, OptionalLong snapshotId, Schema schema)
    {
        IcebergTableHandle handle = new IcebergTableHandle(
                name.getSchemaName(),
                name.getTableName(),
                io.trino.plugin.iceberg.TableType.DATA,
                snapshotId,
                SchemaParser.toJson(schema),
                OptionalInt.of(table.defaultSpecId()),
                ImmutableMap.copyOf(Maps.transformValues(table.specsById(), PartitionSpecParser::toJson)),
                table.formatVersion(),
                TupleDomain.all(),
                TupleDomain.all(),
                OptionalLong.empty(),
                Set.of(),
                Optional.ofNullable(table.properties().get(TableProperties.DEFAULT_NAME_MAPPING)),
                table.location(),
                storageProperties(table),
                Optional.empty(),
                false,
                Optional.empty(),
                Set.of(),
                Optional.of(false));
        return WidenedColumns.mark(handle, table);
    }

    /**
     * The table's properties less a view's records, which every task would otherwise be sent.
     */
    public static Map<String, String> storageProperties(TableMetadata table)
    {
        return ImmutableMap.copyOf(Maps.filterKeys(table.properties(), key -> !key.startsWith(StoredFormat.PROPERTY_PREFIX)));
    }

    /**
     * Trino's own handle on a view's table, with a mark in place of the view's records.
     */
    public static IcebergTableHandle ofView(IcebergTableHandle handle, TableMetadata table)
    {
        return copy(
                handle,
                handle.getEnforcedPredicate(),
                handle.getUnenforcedPredicate(),
                ImmutableMap.<String, String>builder().putAll(storageProperties(table)).put(VIEW_PROPERTY, "true").buildOrThrow());
    }

    public static boolean isOfView(IcebergTableHandle table)
    {
        return table.getStorageProperties().containsKey(VIEW_PROPERTY);
    }

    /**
     * Whether a token gave this handle. The mark survives pushdown.
     */
    public static boolean isPinned(ConnectorTableHandle handle)
    {
        return handle instanceof FileScanHandle || (handle instanceof IcebergTableHandle table && table.getStorageProperties().containsKey(PINNED_PROPERTY));
    }

    /**
     * The table that a scan reads, whether or not the handle lists the files.
     */
    public static ConnectorTableHandle scannedTable(ConnectorTableHandle handle)
    {
        return handle instanceof FileScanHandle files ? files.table() : handle;
    }

    public static boolean isPruned(ConnectorTableHandle handle)
    {
        return handle instanceof IcebergTableHandle table && PinnedScans.Extent.PRUNED.name().equals(table.getStorageProperties().get(PINNED_PROPERTY));
    }

    public static boolean isLookedUp(ConnectorSession session, IcebergTableHandle table)
    {
        return isPruned(table) && Accelerators.areEnabled(session);
    }

    public static IcebergTableHandle pinned(IcebergTableHandle handle, TableMetadata table, PinnedScans.Extent extent)
    {
        return withProperty(withProperty(handle, PINNED_PROPERTY, extent.name()), UUID_PROPERTY, nullToEmpty(table.uuid()));
    }

    /**
     * Empty text unless the handle is pinned.
     */
    public static String tableUuid(IcebergTableHandle table)
    {
        return table.getStorageProperties().getOrDefault(UUID_PROPERTY, "");
    }

    public static IcebergTableHandle withProperty(IcebergTableHandle table, String name, String value)
    {
        return copy(
                table,
                table.getEnforcedPredicate(),
                table.getUnenforcedPredicate(),
                ImmutableMap.<String, String>builder().putAll(table.getStorageProperties()).put(name, value).buildKeepingLast());
    }

    public static IcebergTableHandle withSchema(IcebergTableHandle table, Schema schema)
    {
        return copy(table, SchemaParser.toJson(schema), table.getEnforcedPredicate(), table.getUnenforcedPredicate(), table.getStorageProperties());
    }

    public static IcebergTableHandle withPredicate(IcebergTableHandle table, TupleDomain<IcebergColumnHandle> predicate)
    {
        return copy(table, table.getEnforcedPredicate(), predicate, table.getStorageProperties());
    }

    public static IcebergSplit withDeletes(IcebergSplit split, List<DeleteFile> deletes)
    {
        return copy(split, split.length(), deletes, split.affinityKey());
    }

    public static IcebergSplit toEndOfFile(IcebergSplit split)
    {
        return copy(split, split.fileSize() - split.start(), split.deletes(), split.affinityKey());
    }

    /**
     * Has Trino prefer the same nodes for the split each time, since they remember its keys and deletes.
     */
    public static IcebergSplit withAffinity(IcebergSplit split)
    {
        return copy(split, split.length(), split.deletes(), split.affinityKey().or(() -> Optional.of(split.path() + ":" + split.start())));
    }

    private static IcebergSplit copy(IcebergSplit split, long length, List<DeleteFile> deletes, Optional<String> affinityKey)
    {
        return new IcebergSplit(
                split.path(),
                split.start(),
                length,
                split.fileSize(),
                split.fileRecordCount(),
                split.fileFormat(),
                split.specId(),
                split.partitionValues(),
                deletes,
                split.splitWeight(),
                split.fileStatisticsDomain(),
                affinityKey,
                split.dataSequenceNumber(),
                split.fileFirstRowId(),
                split.parquetFileDecryptionData());
    }

    static IcebergTableHandle withDomains(IcebergTableHandle table, BiFunction<ColumnHandle, Domain, Domain> change)
    {
        return copy(
                table,
                table.getEnforcedPredicate().transformDomains(change::apply),
                table.getUnenforcedPredicate().transformDomains(change::apply),
                table.getStorageProperties());
    }

    /**
     * What a predicate on a file scan's columns implies for the fields of its files.
     */
    public static TupleDomain<IcebergColumnHandle> toFields(TupleDomain<ColumnHandle> predicate, TypeOperators operators)
    {
        if (predicate.isNone()) {
            return TupleDomain.none();
        }
        Map<IcebergColumnHandle, Domain> domains = new HashMap<>();
        predicate.getDomains().orElseThrow().forEach((handle, domain) -> {
            if (handle instanceof FileColumn column && isConvertibleToIcebergExpression(domain)) {
                column.codec(operators).toStored(domain).ifPresent(stored -> domains.put(column.field(), stored));
            }
        });
        return TupleDomain.withColumnDomains(domains);
    }

    private static IcebergTableHandle copy(
            IcebergTableHandle table,
            TupleDomain<IcebergColumnHandle> enforcedPredicate,
            TupleDomain<IcebergColumnHandle> unenforcedPredicate,
            Map<String, String> properties)
    {
        return copy(table, table.getTableSchemaJson(), enforcedPredicate, unenforcedPredicate, properties);
    }

    private static IcebergTableHandle copy(
            IcebergTableHandle table,
            String schemaJson,
            TupleDomain<IcebergColumnHandle> enforcedPredicate,
            TupleDomain<IcebergColumnHandle> unenforcedPredicate,
            Map<String, String> properties)
    {
        return new IcebergTableHandle(
                table.getSchemaName(),
                table.getTableName(),
                table.getTableType(),
                table.getSnapshotId(),
                schemaJson,
                table.getSpecId(),
                table.getPartitionSpecJsons(),
                table.getFormatVersion(),
                unenforcedPredicate,
                enforcedPredicate,
                table.getLimit(),
                table.getProjectedColumns(),
                table.getNameMappingJson(),
                table.getTableLocation(),
                properties,
                table.getTablePartitioning(),
                table.isRecordScannedFiles(),
                table.getMaxScannedFileSize(),
                table.getConstraintColumns(),
                table.getForAnalyze());
    }
}
