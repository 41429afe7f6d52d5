package io.trino.plugin.icebergmv.scan;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.primitives.Ints;
import io.trino.plugin.iceberg.delete.DeleteFile;
import org.roaringbitmap.longlong.LongIterator;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Supplier;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * The deleted positions that a node has read. A delete file never changes, and each query on a view would open the same few again.
 */
public final class KnownDeletes
{
    private static final long MAX_BYTES = 32 << 20;
    private static final int BYTES_PER_PATH = 300;

    private final Cache<FileWithDeletes, Roaring64NavigableMap> known = CacheBuilder.newBuilder()
            // Each segment would get only a share of the room
            .concurrencyLevel(1)
            .maximumWeight(MAX_BYTES)
            .<FileWithDeletes, Roaring64NavigableMap>weigher((file, positions) -> Ints.saturatedCast(positions.getLongSizeInBytes() + (file.deletes().size() + 1L) * BYTES_PER_PATH))
            .build();

    private record FileWithDeletes(String path, Set<Delete> deletes) {}

    private record Delete(String path, long fileSize, OptionalLong offset) {}

    LongIterator positions(String dataFile, List<DeleteFile> deletes, Supplier<Roaring64NavigableMap> read)
    {
        FileWithDeletes key = new FileWithDeletes(dataFile, deletes.stream().map(delete -> new Delete(delete.path(), delete.fileSizeInBytes(), delete.contentOffset())).collect(toImmutableSet()));
        // No split waits for another's read, which would fail it if that one's query is cancelled
        Roaring64NavigableMap positions = known.getIfPresent(key);
        if (positions == null) {
            positions = read.get();
            positions.runOptimize();
            known.put(key, positions);
        }
        return positions.getLongIterator();
    }
}
