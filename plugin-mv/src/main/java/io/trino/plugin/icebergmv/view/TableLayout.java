package io.trino.plugin.icebergmv.view;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;

import java.util.HashSet;
import java.util.List;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.iceberg.IcebergUtil.schemaFromMetadata;
import static io.trino.plugin.iceberg.PartitionFields.parsePartitionFields;
import static io.trino.plugin.iceberg.SortFieldUtils.parseSortFields;
import static io.trino.spi.StandardErrorCode.DUPLICATE_COLUMN_NAME;
import static java.util.Locale.ENGLISH;

/**
 * The Iceberg schema, partitioning and order that a definition asks for.
 */
public record TableLayout(List<ColumnMetadata> columns, Schema schema, PartitionSpec spec, SortOrder sortOrder)
{
    public static TableLayout of(ViewDefinition definition, ViewDefinition.Layout layout, TypeManager typeManager)
    {
        checkDistinct(Lists.transform(definition.columns(), ViewDefinition.Column::name));
        List<ColumnMetadata> columns = Streams.zip(
                        definition.columns().stream(),
                        definition.columnTypes(typeManager).stream(),
                        (column, type) -> ColumnMetadata.builder()
                                .setName(column.name())
                                .setType(ValueCodec.forReaders(type, typeManager.getTypeOperators()).storedType())
                                .setComment(column.comment())
                                .build())
                .collect(toImmutableList());
        Schema schema = schemaFromMetadata(columns);
        return new TableLayout(columns, schema, parsePartitionFields(schema, layout.partitioning()), parseSortFields(schema, layout.sortedBy()));
    }

    // Trino lets names pass that differ only in case
    private static void checkDistinct(List<String> names)
    {
        Set<String> seen = new HashSet<>();
        for (String name : names) {
            if (!seen.add(name.toLowerCase(ENGLISH))) {
                throw new TrinoException(DUPLICATE_COLUMN_NAME, "Column name '%s' specified more than once".formatted(name));
            }
        }
    }

    /**
     * Whether a schema differs from this one in nothing but its field ids and comments.
     */
    public boolean hasColumnsOf(Schema other)
    {
        return other.columns().stream().allMatch(NestedField::isOptional) &&
                haveSameFields(TypeUtil.assignIncreasingFreshIds(schema), TypeUtil.assignIncreasingFreshIds(other));
    }

    /**
     * Whether two schemas differ in nothing but their comments.
     */
    public static boolean haveSameFields(Schema first, Schema second)
    {
        return Lists.transform(first.columns(), SourceState.Field::of).equals(Lists.transform(second.columns(), SourceState.Field::of));
    }

    /**
     * The table with this layout and no current snapshot.
     */
    public TableMetadata replace(TableMetadata table)
    {
        return table.buildReplacement(schema, spec, sortOrder, table.location(), table.properties());
    }
}
