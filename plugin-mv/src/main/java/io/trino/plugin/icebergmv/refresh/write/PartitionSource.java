package io.trino.plugin.icebergmv.refresh.write;

import com.google.common.collect.Iterables;
import io.trino.plugin.iceberg.ColumnIdentity;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergWritableTableHandle;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.block.RowBlock;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.types.Types.NestedField;

import java.util.List;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * A column, or a field of one, that a table is partitioned by.
 */
record PartitionSource(IcebergColumnHandle column, int channel)
{
    static List<PartitionSource> of(IcebergWritableTableHandle files)
    {
        List<NestedField> columns = SchemaParser.fromJson(files.schemaAsJson()).columns();
        return files.partitionColumns().stream()
                .map(column -> new PartitionSource(column, Iterables.indexOf(columns, base -> base.fieldId() == column.getBaseColumnIdentity().getId())))
                .collect(toImmutableList());
    }

    Block values(Page page)
    {
        Block values = page.getBlock(channel);
        ColumnIdentity parent = column.getBaseColumnIdentity();
        for (int fieldId : column.getPath()) {
            values = RowBlock.getRowFieldsFromBlock(values).get(parent.getChildIndexByFieldId(fieldId));
            parent = parent.getChildByFieldId(fieldId);
        }
        return values;
    }
}
