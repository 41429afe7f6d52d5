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
import java.util.Optional;
import java.util.OptionalLong;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.airlift.units.DataSize.Unit.MEGABYTE;
import static org.apache.iceberg.TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES;

/**
 * What a worker needs to write a refresh's rows.
 *
 * @param hidden empty if rows that readers must not see are not kept
 */
public record RefreshWriteHandle(String technique, IcebergTableHandle table, Destination visible, Optional<Destination> hidden, int expectationCount)
        implements ConnectorInsertTableHandle
{
    // A row group is the least that a scan can skip, and the most that one thread reads
    private static final DataSize ROW_GROUP_SIZE = DataSize.of(16, MEGABYTE);

    public static RefreshWriteHandle of(RefreshPlan plan, TypeManager typeManager)
    {
        TableMetadata table = plan.table();
        return new RefreshWriteHandle(
                plan.record().technique().orElseThrow().name(),
                Handles.of(plan.view().name(), table, OptionalLong.empty(), table.schema()),
                destination(plan, plan.visible(), table.sortOrder(), typeManager),
                plan.hidden().map(layout -> destination(plan, layout, SortOrder.unsorted(), typeManager)),
                plan.view().definition().settings().expectations().size());
    }

    public static List<IcebergColumnHandle> partitionColumns(TableMetadata table, TypeManager typeManager)
    {
        return IcebergUtil.getProjectedColumns(table.schema(), typeManager, table.spec().fields().stream().map(PartitionField::sourceId).collect(toImmutableSet()));
    }

    private static Destination destination(RefreshPlan plan, FileFields layout, SortOrder order, TypeManager typeManager)
    {
        TableMetadata table = plan.table();
        boolean canSort = order.fields().stream().allMatch(field -> field.transform().isIdentity() && table.schema().asStruct().field(field.sourceId()) != null);
        SortOrder written = canSort ? order : SortOrder.unsorted();
        return new Destination(
                new IcebergWritableTableHandle(
                        plan.view().name(),
                        SchemaParser.toJson(layout.fileSchema()),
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
                layout.columns());
    }

    @Override
    public String toString()
    {
        return table.getSchemaTableName() + " " + technique;
    }

    public record Destination(IcebergWritableTableHandle files, List<FileColumn> columns) {}
}
