package io.trino.plugin.icebergmv.view;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.changes.SnapshotSchemas;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SortField;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.iceberg.IcebergUtil.schemaFromMetadata;
import static io.trino.plugin.iceberg.PartitionFields.parsePartitionFields;
import static io.trino.plugin.iceberg.PartitionFields.toPartitionFields;
import static io.trino.plugin.iceberg.SortFieldUtils.parseSortFields;
import static io.trino.plugin.iceberg.SortFieldUtils.toSortFields;
import static io.trino.spi.StandardErrorCode.DUPLICATE_COLUMN_NAME;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static java.util.Locale.ENGLISH;

/**
 * The Iceberg schema, partitioning and order that a definition asks for.
 */
public record TableLayout(List<ColumnMetadata> columns, Schema schema, PartitionSpec spec, SortOrder sortOrder)
{
    private static final int FIRST_PARTITION_FIELD_ID = 1000;

    public static TableLayout of(ViewDefinition definition, ViewDefinition.Clustering layout, TypeManager typeManager)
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
        return Lists.transform(first.columns(), SourceColumns.Field::of).equals(Lists.transform(second.columns(), SourceColumns.Field::of));
    }

    /**
     * The table with this layout and no current snapshot.
     */
    public TableMetadata replace(TableMetadata table)
    {
        AtomicInteger lastColumnId = new AtomicInteger(table.lastColumnId());
        Schema reusingIds = TypeUtil.assignFreshIds(schema, table.schema(), lastColumnId::incrementAndGet);
        if (suitsEarlierLayouts(table, reusingIds) && (table.formatVersion() > 1 || canCarryPartitionFields(table, reusingIds))) {
            return table.buildReplacement(schema, spec, sortOrder, table.location(), table.properties());
        }

        // With new ids, all that the earlier layouts refer to counts as dropped
        lastColumnId.set(table.lastColumnId());
        Schema renumbered = TypeUtil.assignFreshIds(schema, lastColumnId::incrementAndGet);
        TableMetadata.Builder bare = TableMetadata.buildFrom(table)
                .removeRef(SnapshotRef.MAIN_BRANCH)
                .setCurrentSchema(renumbered, lastColumnId.get());
        if (table.formatVersion() == 1) {
            // The new partition fields would have the ids of the earlier ones
            if (spec.isPartitioned() && table.specs().stream().anyMatch(earlier -> !earlier.fields().isEmpty())) {
                throw new TrinoException(
                        NOT_SUPPORTED,
                        "Iceberg format 1 cannot partition a view whose earlier partition or sort columns were dropped or retyped. " +
                                "Replace it with format_version = 2");
            }
            return bare.setDefaultPartitionSpec(parsePartitionFields(renumbered, toPartitionFields(spec)))
                    .setDefaultSortOrder(parseSortFields(renumbered, toSortFields(sortOrder)))
                    .build();
        }
        return bare.setDefaultPartitionSpec(PartitionSpec.unpartitioned())
                .setDefaultSortOrder(SortOrder.unsorted())
                .build()
                .buildReplacement(schema, spec, sortOrder, table.location(), table.properties());
    }

    // Iceberg keeps the id of a column whose name stays, and binds every earlier spec to the new columns
    private static boolean suitsEarlierLayouts(TableMetadata table, Schema columns)
    {
        Stream<Integer> sourceIds = Stream.concat(
                table.specs().stream().flatMap(earlier -> earlier.fields().stream()).map(PartitionField::sourceId),
                table.sortOrders().stream().flatMap(earlier -> earlier.fields().stream()).map(SortField::sourceId));
        return sourceIds.allMatch(id -> columns.findType(id) == null || columns.findType(id).equals(table.schema().findType(id)))
                && table.specs().stream().allMatch(earlier -> SnapshotSchemas.binds(earlier, columns));
    }

    // Format 1 numbers partition fields in sequence and keeps the dropped ones, which Trino cannot write without their columns
    private static boolean canCarryPartitionFields(TableMetadata table, Schema columns)
    {
        List<PartitionField> fields = table.spec().fields();
        return fields.stream().allMatch(field -> columns.findField(field.sourceId()) != null)
                && table.lastAssignedPartitionId() < FIRST_PARTITION_FIELD_ID + fields.size();
    }
}
