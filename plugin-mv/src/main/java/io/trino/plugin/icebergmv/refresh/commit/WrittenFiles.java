package io.trino.plugin.icebergmv.refresh.commit;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.plugin.iceberg.CommitTaskData;
import io.trino.plugin.iceberg.PartitionData;
import io.trino.plugin.iceberg.delete.DeletionVectorWriter.DeletionVectorInfo;
import io.trino.plugin.icebergmv.refresh.plan.PartitionOverwrite;
import io.trino.plugin.icebergmv.view.FileFields;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

import java.util.Collection;
import java.util.Map;
import java.util.Map.Entry;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

import static io.airlift.slice.Slices.wrappedBuffer;
import static java.util.Objects.requireNonNullElse;

/**
 * Describes the writers' files to Iceberg.
 */
final class WrittenFiles
{
    private WrittenFiles() {}

    static DataFile dataFile(CommitTaskData task, TableMetadata table, PartitionSpec spec)
    {
        DataFiles.Builder file = DataFiles.builder(spec)
                .withPath(task.path())
                .withFormat(task.fileFormat().toIceberg())
                .withFileSizeInBytes(task.fileSizeInBytes())
                .withMetrics(withoutPrivateFields(task.metrics().metrics()))
                .withSortOrder(table.sortOrdersById().get(task.sortOrderId()));
        task.fileSplitOffsets().ifPresent(file::withSplitOffsets);
        partition(task, spec).ifPresent(file::withPartition);
        return file.build();
    }

    static DeleteFile deleteFile(CommitTaskData task, DataFile data, PartitionSpec spec)
    {
        FileMetadata.Builder file = FileMetadata.deleteFileBuilder(spec)
                .ofPositionDeletes()
                .withPath(task.path())
                .withFormat(task.fileFormat().toIceberg())
                .withFileSizeInBytes(task.fileSizeInBytes())
                .withMetrics(task.metrics().metrics())
                .withReferencedDataFile(data.location());
        task.fileSplitOffsets().ifPresent(file::withSplitOffsets);
        partition(data, spec).ifPresent(file::withPartition);
        return file.build();
    }

    static DeletionVectorInfo deletionVector(CommitTaskData task, DataFile data, PartitionSpec spec)
    {
        return new DeletionVectorInfo(data.location(), wrappedBuffer(task.serializedDeletionVector().orElseThrow()), spec, partition(data, spec));
    }

    static long rows(Collection<CommitTaskData> tasks)
    {
        return tasks.stream().mapToLong(task -> task.metrics().recordCount()).sum();
    }

    /**
     * Of the private fields, as far as the file format reports its columns' sizes.
     */
    static long privateBytes(Collection<CommitTaskData> tasks)
    {
        return tasks.stream()
                .flatMap(task -> requireNonNullElse(task.metrics().metrics().columnSizes(), Map.<Integer, Long>of()).entrySet().stream())
                .filter(column -> FileFields.isPrivateField(column.getKey()))
                .mapToLong(Entry::getValue)
                .sum();
    }

    /**
     * Whether Trino would alter the partition's value on rewriting the file, or be wrong to take it for an answer to a filter.
     */
    static boolean hasMisleadingPartition(CommitTaskData task, PartitionSpec spec)
    {
        return partition(task, spec).stream().anyMatch(values -> IntStream.range(0, values.size())
                .anyMatch(index -> misleads(spec.fields().get(index), spec.schema(), values.get(index, Object.class))));
    }

    @SuppressWarnings("unchecked")
    private static boolean misleads(PartitionField field, Schema schema, @Nullable Object value)
    {
        String transform = field.transform().toString();
        return switch (value) {
            case Double number -> number.isInfinite();
            case Float number -> number.isInfinite();
            // Truncating the lowest numbers overflows
            case Number number when transform.startsWith("truncate") ->
                    !number.equals(((Transform<Object, Object>) field.transform()).bind(schema.findType(field.sourceId())).apply(number));
            case Integer period -> PartitionOverwrite.isLoosePeriod(field, period);
            case null, default -> false;
        };
    }

    private static Optional<PartitionData> partition(CommitTaskData task, PartitionSpec spec)
    {
        return task.partitionDataJson().filter(_ -> spec.isPartitioned()).map(json -> {
            PartitionData values = PartitionData.fromJson(json, spec);
            // Trino parses minus zero and the infinities as zero
            IntFunction<String> text = index -> JsonUtil.parse(json, node -> node.get("partitionValues").get(index).asText());
            for (int index = 0; index < values.size(); index++) {
                Object value = values.get(index, Object.class);
                if (value instanceof Double number && number == 0) {
                    values.set(index, Double.valueOf(text.apply(index)));
                }
                else if (value instanceof Float number && number == 0) {
                    values.set(index, Float.valueOf(text.apply(index)));
                }
            }
            return values;
        });
    }

    // A delete file's own record of its partition has been through Trino's parser
    private static Optional<PartitionData> partition(DataFile data, PartitionSpec spec)
    {
        return Optional.of(data.partition())
                .filter(_ -> spec.isPartitioned())
                .map(values -> new PartitionData(IntStream.range(0, values.size()).mapToObj(index -> values.get(index, Object.class)).toArray()));
    }

    // Manifests are open to anyone who reads the view, and bounds would show them its state
    private static Metrics withoutPrivateFields(Metrics metrics)
    {
        return new Metrics(
                metrics.recordCount(),
                declaredOnly(metrics.columnSizes()),
                declaredOnly(metrics.valueCounts()),
                declaredOnly(metrics.nullValueCounts()),
                declaredOnly(metrics.nanValueCounts()),
                declaredOnly(metrics.lowerBounds()),
                declaredOnly(metrics.upperBounds()));
    }

    private static <T> @Nullable Map<Integer, T> declaredOnly(@Nullable Map<Integer, T> byFieldId)
    {
        return byFieldId == null ? null : ImmutableMap.copyOf(Maps.filterKeys(byFieldId, fieldId -> !FileFields.isPrivateField(fieldId)));
    }
}
