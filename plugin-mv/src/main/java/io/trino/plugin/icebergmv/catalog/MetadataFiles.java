package io.trino.plugin.icebergmv.catalog;

import com.google.common.cache.Cache;
import com.google.common.util.concurrent.UncheckedExecutionException;
import com.google.inject.Inject;
import io.airlift.units.DataSize;
import io.trino.cache.EvictableCacheBuilder;
import io.trino.filesystem.TrinoFileSystemFactory;
import io.trino.plugin.iceberg.fileio.ForwardingFileIoFactory;
import io.trino.spi.connector.ConnectorSession;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.io.FileIO;

import static io.trino.cache.CacheUtils.uncheckedCacheGet;
import static io.trino.plugin.iceberg.IcebergExceptions.translateMetadataException;
import static io.trino.plugin.iceberg.IcebergSessionProperties.isUseFileSizeFromMetadata;

/**
 * Parsed table metadata by location. A metadata file never changes, so a listing reads only what was committed since the last.
 */
public final class MetadataFiles
{
    private static final long MAX_BYTES = DataSize.of(128, DataSize.Unit.MEGABYTE).toBytes();
    private static final int BYTES_PER_SNAPSHOT = 4096;

    private final TrinoFileSystemFactory fileSystemFactory;
    private final ForwardingFileIoFactory fileIoFactory;
    private final Cache<String, TableMetadata> cache = EvictableCacheBuilder.newBuilder()
            .maximumWeight(MAX_BYTES)
            .weigher((String _, TableMetadata table) -> estimatedBytes(table))
            .build();

    @Inject
    public MetadataFiles(TrinoFileSystemFactory fileSystemFactory, ForwardingFileIoFactory fileIoFactory)
    {
        this.fileSystemFactory = fileSystemFactory;
        this.fileIoFactory = fileIoFactory;
    }

    public FileIO io(ConnectorSession session)
    {
        return fileIoFactory.create(fileSystemFactory.create(session), isUseFileSizeFromMetadata(session));
    }

    public TableMetadata read(FileIO io, String location)
    {
        try {
            return uncheckedCacheGet(cache, location, () -> TableMetadataParser.read(io, location));
        }
        catch (UncheckedExecutionException e) {
            throw translateMetadataException(e.getCause(), location);
        }
    }

    private static int estimatedBytes(TableMetadata table)
    {
        return (table.snapshots().size() + 2) * BYTES_PER_SNAPSHOT + table.properties().values().stream().mapToInt(String::length).sum();
    }
}
