package io.trino.plugin.icebergmv.changes;

import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * Whether a snapshot's files still mean what they did. Replacing a table keeps the id of each column whose name stays,
 * whatever its new type and default, and keeps the earlier snapshots.
 */
public final class SnapshotSchemas
{
    private SnapshotSchemas() {}

    /**
     * Whether Iceberg can list the snapshot's files and deletes under the table's present columns and partition specs.
     */
    static boolean isListable(TableMetadata table, OptionalLong snapshotId)
    {
        Set<Integer> partitioning = table.specs().stream().flatMap(spec -> spec.fields().stream()).map(PartitionField::sourceId).collect(toImmutableSet());
        return earlierSchemas(table, snapshotId).allMatch(schema ->
                partitioning.stream().noneMatch(id -> isRetyped(schema.findField(id), table.schema().findField(id))) &&
                        table.specs().stream().allMatch(spec -> binds(spec, schema)));
    }

    /**
     * A column by which the snapshot's equality deletes would now match other rows. Which columns they go by is not in the table's metadata.
     */
    public static Optional<String> changedDeleteKey(TableMetadata table, OptionalLong snapshotId)
    {
        return earlierSchemas(table, snapshotId)
                .filter(_ -> mayHaveEqualityDeletes(table.snapshot(snapshotId.orElseThrow())))
                .flatMap(schema -> TypeUtil.indexById(schema.asStruct()).values().stream())
                .filter(before -> {
                    NestedField now = table.schema().findField(before.fieldId());
                    return now != null && (isRetyped(before, now) || !Objects.equals(before.initialDefault(), now.initialDefault()));
                })
                .map(NestedField::name)
                .findFirst();
    }

    /**
     * Iceberg refuses a spec if a field of it has the name of a column other than its source.
     */
    public static boolean binds(PartitionSpec spec, Schema schema)
    {
        return spec.fields().stream().allMatch(field -> {
            NestedField namesake = schema.findField(field.name());
            return namesake == null || namesake.fieldId() == field.sourceId() || schema.findField(field.sourceId()) == null;
        });
    }

    private static Stream<Schema> earlierSchemas(TableMetadata table, OptionalLong snapshotId)
    {
        Snapshot snapshot = snapshotId.isEmpty() ? null : table.snapshot(snapshotId.getAsLong());
        if (snapshot == null) {
            return Stream.empty();
        }
        // Old writers did not record a snapshot's schema
        return table.schemas().stream()
                .filter(schema -> snapshot.schemaId() == null || snapshot.schemaId() == schema.schemaId())
                .filter(schema -> schema.schemaId() != table.currentSchemaId());
    }

    private static boolean mayHaveEqualityDeletes(Snapshot snapshot)
    {
        return snapshot.summary() == null || !"0".equals(snapshot.summary().get(SnapshotSummary.TOTAL_EQ_DELETES_PROP));
    }

    private static boolean isRetyped(@Nullable NestedField before, @Nullable NestedField now)
    {
        if (before == null || now == null || before.type().equals(now.type())) {
            return false;
        }
        if (before.type().isPrimitiveType() && now.type().isPrimitiveType()) {
            return !TypeUtil.isPromotionAllowed(before.type(), now.type().asPrimitiveType());
        }
        return before.type().typeId() != now.type().typeId();
    }
}
