package io.trino.plugin.icebergmv.maintain;

import io.trino.plugin.icebergmv.changes.LiveFile;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.plugin.icebergmv.view.FileFields;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.BaseTable;

import java.util.List;
import java.util.OptionalLong;
import java.util.function.Predicate;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * Files of one store, as a view's last refresh left it.
 */
public record StoredRows(Store store, FileFields fields, List<LiveFile> files)
{
    static StoredRows read(InspectedView inspected, Store store, TypeManager typeManager)
    {
        MaterializedView view = inspected.view();
        BaseTable table = inspected.table(view.name());
        OptionalLong snapshotId = store.isPrivate() ? view.state().orElseThrow().contents().snapshotId(store.name()) : view.refreshedSnapshotId();
        return new StoredRows(
                store,
                FileFields.of(store, table.schema(), inspected.declaredTypes().size(), typeManager),
                snapshotId.isEmpty() ? List.of() : LiveFile.listAll(table, snapshotId.getAsLong()));
    }

    public long rowCount()
    {
        return files.stream().mapToLong(LiveFile::liveRows).sum();
    }

    public StoredRows filter(Predicate<LiveFile> filter)
    {
        return new StoredRows(store, fields, files.stream().filter(filter).collect(toImmutableList()));
    }
}
