package io.trino.plugin.icebergmv.refresh.commit;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Comparators;
import com.google.inject.Inject;
import io.trino.filesystem.FileEntry;
import io.trino.filesystem.FileIterator;
import io.trino.filesystem.Location;
import io.trino.filesystem.Locations;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.plugin.iceberg.IcebergFileSystemFactory;
import io.trino.plugin.iceberg.IcebergTableCredentials;
import io.trino.plugin.icebergmv.catalog.Manifests;
import io.trino.plugin.icebergmv.catalog.OpenReads;
import io.trino.plugin.icebergmv.catalog.ViewStore;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.spi.connector.ConnectorSession;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static io.trino.plugin.icebergmv.view.FileFault.fileName;
import static org.apache.iceberg.util.LocationUtil.stripTrailingSlash;

/**
 * Deletes the files in a view's directory that nothing refers to, such as those of a coordinator that was killed.
 * <p>
 * A refresh commits only if no other has since it began. So a file that is older than the last refresh's manifest list, by the storage's
 * own clock, is of no refresh that can still commit, on any cluster. The least age is for other engines' writers and readers.
 */
public final class AbandonedFiles
{
    private static final int MAX_VIEWS = 100_000;
    // Paths within the view's location. Data is named by its query, under partitions or hashes: all else could be another table's
    private static final Pattern OWN_FILE = Pattern.compile(
            "metadata/[^/]+\\.(metadata\\.json|avro|stats)|data/(([^/]*=[^/]*|[01]+)/)*(dv-)?\\d{8}_\\d{6}_[^/]+");

    private final ViewStore store;
    private final Manifests manifests;
    private final OpenReads openReads;
    private final IcebergFileSystemFactory fileSystemFactory;
    private final Duration minAge;
    private final Cache<String, Instant> lastLooks = buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(MAX_VIEWS));

    @Inject
    public AbandonedFiles(ViewStore store, Manifests manifests, OpenReads openReads, IcebergFileSystemFactory fileSystemFactory, AbandonedFilesConfig config)
    {
        this.store = store;
        this.manifests = manifests;
        this.openReads = openReads;
        this.fileSystemFactory = fileSystemFactory;
        this.minAge = config.getMinAge().toJavaTime();
    }

    /**
     * @param view as a refresh has just committed it
     */
    public void deleteIfDue(ConnectorSession session, MaterializedView view, FileIO io, Instant now)
            throws IOException
    {
        TableMetadata table = view.table();
        Instant oldEnough = now.minus(minAge);
        if (!isDue(table, oldEnough) || openReads.readsUnreferencedFiles(table)) {
            return;
        }
        lastLooks.put(table.uuid(), now);

        TrinoFileSystem fileSystem = fileSystemFactory.create(session.getIdentity(), IcebergTableCredentials.forFileIO(io));
        Map<String, FileEntry> files = list(fileSystem, table.location());
        FileEntry lastCommit = files.get(fileName(table.snapshot(view.refreshedSnapshotId().orElseThrow()).manifestListLocation()));
        if (lastCommit == null) {
            return;
        }
        Instant cutoff = Comparators.min(oldEnough, lastCommit.lastModified());
        files.values().removeIf(file -> !file.lastModified().isBefore(cutoff));

        // Loaded after the listing, so that it has whatever was committed meanwhile
        TableMetadata latest = store.operations(session, view.name()).current();
        if (files.isEmpty() || !latest.uuid().equals(table.uuid())) {
            return;
        }
        // By name, since one store goes by several schemes
        forEachReferencedFile(io, latest, location -> files.remove(fileName(location)));
        fileSystem.deleteFiles(files.values().stream().map(FileEntry::location).toList());
    }

    private boolean isDue(TableMetadata table, Instant oldEnough)
    {
        Instant lastLook = lastLooks.getIfPresent(table.uuid());
        if ((lastLook != null && lastLook.isAfter(oldEnough)) || Locations.isS3Tables(table.location())) {
            return false;
        }
        // A new view has no old files, and a rebuilt one has only just let go of them
        boolean isNew = table.snapshots().stream().anyMatch(snapshot -> snapshot.parentId() == null && snapshot.timestampMillis() > oldEnough.toEpochMilli());
        return !isNew && table.propertyAsBoolean(TableProperties.GC_ENABLED, TableProperties.GC_ENABLED_DEFAULT);
    }

    private static Map<String, FileEntry> list(TrinoFileSystem fileSystem, String location)
            throws IOException
    {
        Location directory = Location.of(stripTrailingSlash(location) + "/");
        Map<String, FileEntry> files = new HashMap<>();
        FileIterator listing = fileSystem.listFiles(directory);
        while (listing.hasNext()) {
            FileEntry file = listing.next();
            String path = file.location().path();
            if (path.startsWith(directory.path()) && OWN_FILE.matcher(path.substring(directory.path().length())).matches()) {
                files.put(file.location().fileName(), file);
            }
        }
        return files;
    }

    private void forEachReferencedFile(FileIO io, TableMetadata table, Consumer<String> action)
    {
        action.accept(table.metadataFileLocation());
        table.previousFiles().forEach(previous -> action.accept(previous.file()));
        table.statisticsFiles().forEach(statistics -> action.accept(statistics.path()));
        table.partitionStatisticsFiles().forEach(statistics -> action.accept(statistics.path()));
        manifests.forEachFile(io, table, table.snapshots(), (location, _) -> action.accept(location));
    }
}
