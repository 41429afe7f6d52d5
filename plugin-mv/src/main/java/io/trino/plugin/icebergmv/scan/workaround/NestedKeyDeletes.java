package io.trino.plugin.icebergmv.scan.workaround;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.trino.plugin.hive.TransformConnectorPageSource;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergSplit;
import io.trino.plugin.iceberg.delete.DeleteFile;
import io.trino.plugin.iceberg.delete.DeleteManager;
import io.trino.plugin.iceberg.delete.DeletePageSourceProvider;
import io.trino.plugin.iceberg.delete.PageFilter;
import io.trino.plugin.icebergmv.scan.NarrowedPageSource;
import io.trino.spi.block.Block;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.iceberg.IcebergUtil.getColumnHandle;
import static io.trino.plugin.iceberg.IcebergUtil.getProjectedColumns;
import static io.trino.plugin.iceberg.IcebergUtil.getTopLevelColumns;
import static io.trino.spi.type.BigintType.BIGINT;
import static java.lang.Math.toIntExact;
import static java.util.Objects.requireNonNull;
import static org.apache.iceberg.MetadataColumns.ROW_POSITION;

/**
 * Applies the equality deletes whose key has a field of a row. Trino looks for such a field among a file's columns,
 * reads NULL in the data and in the deletes alike, and so deletes rows that do not match.
 */
final class NestedKeyDeletes
{
    private final TypeManager typeManager;
    // One for each delete file, since a manager applies all that it has read, whatever the partition
    private final Map<String, DeleteManager> managers = new ConcurrentHashMap<>();

    NestedKeyDeletes(TypeManager typeManager)
    {
        this.typeManager = typeManager;
    }

    static boolean hasNestedKey(DeleteFile delete, Schema schema)
    {
        return delete.content() == FileContent.EQUALITY_DELETES &&
                delete.equalityFieldIds().stream().anyMatch(id -> schema.asStruct().field(id) == null && schema.findField(id) != null);
    }

    /**
     * @param reader of these columns of the rows that the split's other deletes leave
     */
    ConnectorPageSource liveRows(
            IcebergSplit split,
            Schema schema,
            List<DeleteFile> deletes,
            List<ColumnHandle> columns,
            Function<List<ColumnHandle>, ConnectorPageSource> reader,
            DeletePageSourceProvider deleteReader)
    {
        List<ColumnHandle> read = new ArrayList<>(columns);
        List<Integer> readIds = Lists.transform(read, column -> ((IcebergColumnHandle) column).getId());
        Set<Integer> keyIds = deletes.stream().flatMap(delete -> delete.equalityFieldIds().stream()).collect(toImmutableSet());
        Map<Integer, IcebergColumnHandle> keys = Maps.uniqueIndex(getProjectedColumns(schema, typeManager, keyIds), IcebergColumnHandle::getId);
        keys.values().stream().filter(key -> !readIds.contains(key.getId())).forEach(read::add);

        ConnectorPageSource rows = reader.apply(ImmutableList.copyOf(read));
        for (DeleteFile delete : deletes) {
            List<IcebergColumnHandle> key = Lists.transform(delete.equalityFieldIds(), id -> requireNonNull(keys.get(id)));
            int[] channels = delete.equalityFieldIds().stream().mapToInt(readIds::indexOf).toArray();
            rows = without(rows, channels, Suppliers.memoize(() -> filter(split, schema, delete, (file, _, all) -> deleteReader.openDeletes(file, key, all))));
        }
        TransformConnectorPageSource.Builder output = TransformConnectorPageSource.builder().forceTransforms();
        IntStream.range(0, columns.size()).forEach(output::column);
        return output.build(rows);
    }

    long getMemoryUsage()
    {
        return managers.values().stream().mapToLong(DeleteManager::getEstimatedSizeInBytes).sum();
    }

    // Trino compares keys well once they are columns of their own
    private PageFilter filter(IcebergSplit split, Schema schema, DeleteFile delete, DeletePageSourceProvider keyReader)
    {
        Schema key = new Schema(Lists.transform(delete.equalityFieldIds(), id -> NestedField.optional(id, "key_" + id, schema.findType(id))));
        return managers.computeIfAbsent(delete.path(), _ -> new DeleteManager(typeManager, Optional.empty()))
                .getDeletePageFilter(
                        split.path(),
                        split.dataSequenceNumber(),
                        List.of(delete),
                        ImmutableList.<IcebergColumnHandle>builder()
                                .addAll(getTopLevelColumns(key, typeManager))
                                .add(getColumnHandle(ROW_POSITION, typeManager))
                                .build(),
                        key,
                        OptionalLong.empty(),
                        OptionalLong.empty(),
                        vector -> {
                            throw new IllegalArgumentException("Not an equality delete: " + vector.path());
                        },
                        keyReader)
                .orElseThrow();
    }

    private static ConnectorPageSource without(ConnectorPageSource rows, int[] keyChannels, Supplier<PageFilter> filter)
    {
        return new NarrowedPageSource(rows)
        {
            @Override
            protected boolean narrow(SourcePage page)
            {
                // The filter tells which rows it keeps only by narrowing a page
                Block positions = new LongArrayBlock(page.getPositionCount(), Optional.empty(), LongStream.range(0, page.getPositionCount()).toArray());
                SourcePage keys = SourcePage.create(page.getColumns(keyChannels).appendColumn(positions));
                filter.get().applyFilter(keys);
                Block live = keys.getBlock(keyChannels.length);
                int count = live.getPositionCount();
                page.selectPositions(IntStream.range(0, count).map(index -> toIntExact(BIGINT.getLong(live, index))).toArray(), 0, count);
                return count > 0;
            }
        };
    }
}
