package io.trino.plugin.icebergmv.scan.accelerate;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.primitives.Ints;
import io.trino.plugin.iceberg.delete.DeleteFile;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.cache.SafeCaches.buildNonEvictableCache;

/**
 * The deleted positions that a node has read. A delete file never changes, and each refresh or query would open all of a data file's again.
 */
public final class KnownDeletes
{
    private static final long MAX_BYTES = 32 << 20;
    private static final int BYTES_PER_PATH = 300;

    private final Cache<FileWithDeletes, Known> known = buildNonEvictableCache(CacheBuilder.newBuilder()
            // Each segment would get only a share of the room
            .concurrencyLevel(1)
            .maximumWeight(MAX_BYTES)
            .<FileWithDeletes, Known>weigher((_, found) -> found.bytes()));
    // A file's next deletes are most often these and a few more. An entry goes when the positions do
    private final Cache<String, FileWithDeletes> lastUsed = buildNonEvictableCache(CacheBuilder.newBuilder().weakValues());

    private record FileWithDeletes(String path, Set<Delete> deletes) {}

    private record Delete(String path, long fileSize, OptionalLong offset)
    {
        static Delete of(DeleteFile file)
        {
            return new Delete(file.path(), file.fileSizeInBytes(), file.contentOffset());
        }
    }

    private record Known(FileWithDeletes file, Roaring64NavigableMap positions)
    {
        int bytes()
        {
            return Ints.saturatedCast(positions.getLongSizeInBytes() + (file.deletes().size() + 1L) * BYTES_PER_PATH);
        }
    }

    /**
     * The result is shared, so it must not be changed, or counted: that writes to it.
     *
     * @param deletes whose positions add up
     * @param read gives a new bitmap of the positions in some of them
     */
    Roaring64NavigableMap positions(String dataFile, List<DeleteFile> deletes, Function<List<DeleteFile>, Roaring64NavigableMap> read)
    {
        FileWithDeletes file = new FileWithDeletes(dataFile, deletes.stream().map(Delete::of).collect(toImmutableSet()));
        // No split waits for another's read, which would fail it if that one's query is cancelled
        Known found = known.getIfPresent(file);
        if (found == null) {
            Optional<Known> earlier = Optional.ofNullable(lastUsed.getIfPresent(dataFile))
                    .filter(last -> file.deletes().containsAll(last.deletes()))
                    .map(known::getIfPresent);
            Set<Delete> alreadyRead = earlier.map(part -> part.file().deletes()).orElse(Set.of());
            Roaring64NavigableMap positions = read.apply(deletes.stream().filter(delete -> !alreadyRead.contains(Delete.of(delete))).toList());
            earlier.map(Known::positions).ifPresent(positions::or);
            positions.runOptimize();
            found = new Known(file, positions);
            known.put(file, found);
        }
        lastUsed.put(dataFile, found.file());
        return found.positions();
    }
}
