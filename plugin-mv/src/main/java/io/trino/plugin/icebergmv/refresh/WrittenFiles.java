package io.trino.plugin.icebergmv.refresh;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.plugin.iceberg.CommitTaskData;
import io.trino.plugin.iceberg.PartitionData;
import io.trino.plugin.iceberg.delete.DeletionVectorWriter.DeletionVectorInfo;
import io.trino.plugin.icebergmv.view.RowLayout;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

import java.util.Collection;
import java.util.Map;
import java.util.Optional;

import static io.airlift.slice.Slices.wrappedBuffer;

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
        partition(task, spec).ifPresent(file::withPartition);
        return file.build();
    }

    static DeletionVectorInfo deletionVector(CommitTaskData task, DataFile data, PartitionSpec spec)
    {
        return new DeletionVectorInfo(data.location(), wrappedBuffer(task.serializedDeletionVector().orElseThrow()), spec, partition(task, spec));
    }

    static long rows(Collection<CommitTaskData> tasks)
    {
        return tasks.stream().mapToLong(task -> task.metrics().recordCount()).sum();
    }

    private static Optional<PartitionData> partition(CommitTaskData task, PartitionSpec spec)
    {
        return task.partitionDataJson().filter(_ -> spec.isPartitioned()).map(json -> PartitionData.fromJson(json, spec));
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
        return byFieldId == null ? null : ImmutableMap.copyOf(Maps.filterKeys(byFieldId, fieldId -> !RowLayout.isPrivateField(fieldId)));
    }
}
