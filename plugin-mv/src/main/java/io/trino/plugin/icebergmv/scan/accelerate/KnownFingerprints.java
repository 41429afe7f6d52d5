package io.trino.plugin.icebergmv.scan.accelerate;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.hash.HashCode;
import com.google.common.primitives.Ints;
import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergSplit;

import java.time.Clock;
import java.time.Duration;
import java.util.Optional;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;

/**
 * The fingerprints that a node has computed. A data file never changes, so they stay valid.
 */
public final class KnownFingerprints
{
    private static final int BYTES_PER_ENTRY = 200;
    private static final long MAX_SPLIT_BYTES = 256 << 20;
    // Below this, a file of our own costs about as much as reading the key again
    private static final long MIN_FILE_BYTES = 16 << 10;

    private final Cache<HashCode, RowFingerprints> inMemory;
    private final FingerprintFiles files;
    private final long maxSplitBytes;

    @Inject
    public KnownFingerprints(FingerprintConfig config)
    {
        long memory = config.getMaxMemory().toBytes();
        long disk = config.getMaxDiskSize().toBytes();
        this.inMemory = buildNonEvictableCache(CacheBuilder.newBuilder()
                // Each segment would get only a share of the room
                .concurrencyLevel(1)
                // Reading a file again marks it as still in use
                .expireAfterWrite(Duration.ofDays(7))
                .maximumWeight(memory)
                .<HashCode, RowFingerprints>weigher((_, rows) -> Ints.saturatedCast(rows.bytes() + BYTES_PER_ENTRY)));
        this.files = new FingerprintFiles(config.getDirectory(), disk, Clock.systemUTC());
        this.maxSplitBytes = Math.min(MAX_SPLIT_BYTES, Math.max(memory, disk));
    }

    boolean hasRoomFor(IcebergSplit split)
    {
        return (double) split.fileRecordCount() * split.length() / split.fileSize() * RowFingerprints.BYTES_PER_ROW <= maxSplitBytes;
    }

    Optional<RowFingerprints> find(HashCode id)
    {
        return Optional.ofNullable(inMemory.getIfPresent(id)).or(() -> {
            Optional<RowFingerprints> stored = files.read(id);
            stored.ifPresent(rows -> inMemory.put(id, rows));
            return stored;
        });
    }

    void keep(HashCode id, IcebergSplit split, RowFingerprints rows)
    {
        inMemory.put(id, rows);
        // Nothing of an encrypted file goes to a disk in the clear
        if (rows.bytes() >= MIN_FILE_BYTES && split.parquetFileDecryptionData().isEmpty()) {
            files.write(id, rows);
        }
    }
}
