package io.trino.plugin.icebergmv.refresh.write;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.airlift.units.DataSize;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.iceberg.IcebergUtil;
import io.trino.plugin.iceberg.IcebergWritableTableHandle;
import io.trino.plugin.iceberg.TrinoSortField;
import io.trino.plugin.icebergmv.incremental.Program;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.plugin.icebergmv.proof.PendingProof;
import io.trino.plugin.icebergmv.refresh.plan.RefreshPlan;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.view.FileColumn;
import io.trino.plugin.icebergmv.view.FileFields;
import io.trino.spi.connector.ConnectorInsertTableHandle;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;

import java.util.List;
import java.util.OptionalLong;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static com.google.common.collect.MoreCollectors.onlyElement;
import static io.airlift.units.DataSize.Unit.MEGABYTE;
import static org.apache.iceberg.TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES;

/**
 * What a worker needs to write a refresh's rows.
 *
 * @param stores in the order of their numbers
 * @param valueCount the channels that come before the store, the action, the row id and the violations
 */
public record RefreshWriteHandle(
        String technique,
        IcebergTableHandle table,
        List<Destination> stores,
        int valueCount,
        int expectationCount,
        PendingProof.Channels proofChannels)
        implements ConnectorInsertTableHandle
{
    // A row group is the least that a scan can skip, and the most that one thread reads
    private static final DataSize ROW_GROUP_SIZE = DataSize.of(16, MEGABYTE);

    public static RefreshWriteHandle of(RefreshPlan plan, TypeManager typeManager)
    {
        TableMetadata table = plan.table();
        Program program = plan.query().program();
        return new RefreshWriteHandle(
                plan.record().technique().orElseThrow().name(),
                Handles.of(plan.view().name(), table, OptionalLong.empty(), table.schema()),
                program.stores().stream().map(store -> destination(plan, store, typeManager)).toList(),
                program.columns().values().size(),
                program.violations().size(),
                plan.query().proof().channels());
    }

    /**
     * The store that readers see.
     */
    Destination rows()
    {
        return stores.stream().filter(destination -> destination.store().equals(Store.ROWS)).collect(onlyElement());
    }

    public static List<IcebergColumnHandle> partitionColumns(TableMetadata table, TypeManager typeManager)
    {
        return IcebergUtil.getProjectedColumns(
                table.schema(),
                typeManager,
                table.spec().fields().stream().map(PartitionField::sourceId).collect(toImmutableSet()));
    }

    private static Destination destination(RefreshPlan plan, Store store, TypeManager typeManager)
    {
        TableMetadata table = plan.table();
        FileFields fields = plan.target().fieldsOf(store);
        SortOrder order = store.isPrivate() ? SortOrder.unsorted() : table.sortOrder();
        boolean canSort = order.fields().stream()
                .allMatch(field -> field.transform().isIdentity() && table.schema().asStruct().field(field.sourceId()) != null);
        SortOrder written = canSort ? order : SortOrder.unsorted();
        return new Destination(
                store.name(),
                new IcebergWritableTableHandle(
                        plan.view().name(),
                        SchemaParser.toJson(fields.fileSchema()),
                        ImmutableMap.copyOf(Maps.transformValues(table.specsById(), PartitionSpecParser::toJson)),
                        table.defaultSpecId(),
                        Lists.transform(written.fields(), TrinoSortField::fromIceberg),
                        written.orderId(),
                        partitionColumns(table, typeManager),
                        table.location(),
                        IcebergUtil.getFileFormat(table.properties()),
                        ImmutableMap.<String, String>builder()
                                .put(PARQUET_ROW_GROUP_SIZE_BYTES, String.valueOf(ROW_GROUP_SIZE.toBytes()))
                                .putAll(Handles.storageProperties(table))
                                .buildKeepingLast()),
                fields.columns(),
                store.columns().stream().map(plan.query().program().columns().values()::indexOf).toList());
    }

    @Override
    public String toString()
    {
        return table.getSchemaTableName() + " " + technique;
    }

    /**
     * @param channels the one that has each column
     */
    public record Destination(String store, IcebergWritableTableHandle files, List<FileColumn> columns, List<Integer> channels) {}
}
