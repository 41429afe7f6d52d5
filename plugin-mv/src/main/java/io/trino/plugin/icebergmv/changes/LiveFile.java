package io.trino.plugin.icebergmv.changes;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Streams;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.util.ContentFileUtil;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Predicate;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * A data file as one snapshot has it, with the deletes that apply to it there.
 */
public record LiveFile(long snapshotId, DataFile file, List<DeleteFile> deletes)
{
    public LiveFile
    {
        deletes = ImmutableList.copyOf(deletes);
    }

    /**
     * Every data file of a snapshot, with column bounds.
     */
    public static List<LiveFile> listAll(Table table, long snapshotId)
    {
        return list(table.newScan().includeColumnStats(), snapshotId, _ -> true);
    }

    static List<LiveFile> list(TableScan scan, long snapshotId, Predicate<FileScanTask> filter)
    {
        try (CloseableIterable<FileScanTask> tasks = scan.useSnapshot(snapshotId).planWith(PromptExecutor.onIcebergPool()).planFiles()) {
            return Streams.stream(tasks)
                    .filter(filter)
                    .map(task -> new LiveFile(snapshotId, task.file(), task.deletes()))
                    .collect(toImmutableList());
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * The rows removed by deletes that concern this file alone.
     */
    public long deletedRows()
    {
        return deletes.stream()
                .filter(ContentFileUtil::isFileScoped)
                .mapToLong(DeleteFile::recordCount)
                .sum();
    }

    /**
     * Exact unless a delete file is shared with other data files, and then too high.
     */
    public long liveRows()
    {
        return Math.max(0, file.recordCount() - deletedRows());
    }

    public LiveFile withoutDeletes()
    {
        return new LiveFile(snapshotId, file, List.of());
    }
}
