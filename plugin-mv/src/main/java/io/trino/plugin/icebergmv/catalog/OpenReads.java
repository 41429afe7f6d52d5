package io.trino.plugin.icebergmv.catalog;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import org.apache.iceberg.TableMetadata;

import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static org.apache.iceberg.util.LocationUtil.stripTrailingSlash;

/**
 * What this coordinator's open transactions read of views, which upkeep and drops must leave alone.
 */
public final class OpenReads
{
    private static final int MAX_DROPPED_VIEWS = 10_000;

    private final Set<Read> reads = ConcurrentHashMap.newKeySet();
    private final Cache<String, Boolean> isDropped = buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(MAX_DROPPED_VIEWS));

    /**
     * Empty if the view was dropped after the transaction loaded it.
     */
    public synchronized Optional<Read> open(TableMetadata view)
    {
        if (Boolean.TRUE.equals(isDropped.getIfPresent(view.uuid()))) {
            return Optional.empty();
        }
        Read read = new Read(view.uuid(), stripTrailingSlash(view.location()));
        view.refs().values().forEach(ref -> read.keep(ref.snapshotId()));
        reads.add(read);
        return Optional.of(read);
    }

    public boolean isOpen(long snapshotId)
    {
        return reads.stream().anyMatch(read -> read.snapshotIds.contains(snapshotId));
    }

    /**
     * Whether a read at the view's location is of a snapshot that the view no longer has.
     */
    public boolean readsUnreferencedFiles(TableMetadata view)
    {
        return readsOf(view.uuid(), view.location()).flatMap(read -> read.snapshotIds.stream()).anyMatch(id -> view.snapshot(id) == null);
    }

    /**
     * Refuses further reads of a view.
     *
     * @return done once nothing reads its files, or those of an earlier view at its location
     */
    synchronized CompletableFuture<?> closeToNewReads(String uuid, String location)
    {
        isDropped.put(uuid, true);
        return CompletableFuture.allOf(readsOf(uuid, location).map(read -> read.ended).toArray(CompletableFuture[]::new));
    }

    void reopen(String uuid)
    {
        isDropped.put(uuid, false);
    }

    private Stream<Read> readsOf(String uuid, String location)
    {
        return reads.stream().filter(read -> read.uuid.equals(uuid) || read.location.equals(stripTrailingSlash(location)));
    }

    /**
     * One transaction's read of one view.
     */
    public final class Read
    {
        private final String uuid;
        private final String location;
        private final Set<Long> snapshotIds = ConcurrentHashMap.newKeySet();
        private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

        private Read(String uuid, String location)
        {
            this.uuid = uuid;
            this.location = location;
        }

        public void keep(long snapshotId)
        {
            snapshotIds.add(snapshotId);
        }

        public void close()
        {
            reads.remove(this);
            ended.complete(true);
        }
    }
}
