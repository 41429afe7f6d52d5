package io.trino.plugin.icebergmv.maintain;

import io.trino.plugin.icebergmv.changes.LiveFile;
import io.trino.plugin.icebergmv.view.FileFields;
import org.apache.iceberg.BaseTable;

import java.util.List;
import java.util.OptionalLong;
import java.util.function.Predicate;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * The files of a view's last refresh, on main or on the hidden branch.
 */
public record StoredRows(FileFields layout, boolean visible, List<LiveFile> files)
{
    static StoredRows read(BaseTable table, OptionalLong snapshotId, FileFields layout, boolean visible)
    {
        return new StoredRows(layout, visible, snapshotId.isEmpty() ? List.of() : LiveFile.listAll(table, snapshotId.getAsLong()));
    }

    public long rowCount()
    {
        return files.stream().mapToLong(LiveFile::liveRows).sum();
    }

    public StoredRows filter(Predicate<LiveFile> filter)
    {
        return new StoredRows(layout, visible, files.stream().filter(filter).collect(toImmutableList()));
    }
}
