package io.trino.plugin.icebergmv.catalog;

import com.google.common.base.Throwables;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Lists;
import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import com.google.common.util.concurrent.UncheckedExecutionException;
import com.google.inject.Inject;
import io.airlift.concurrent.BoundedExecutor;
import io.trino.plugin.iceberg.ForIcebergMetadata;
import io.trino.plugin.icebergmv.view.FileFault;
import io.trino.spi.TrinoException;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.PropertyUtil;

import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static io.trino.plugin.base.util.ExecutorUtil.processWithAdditionalThreads;
import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_FILESYSTEM_ERROR;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static org.apache.iceberg.ManifestContent.DATA;
import static org.apache.iceberg.ManifestContent.DELETES;
import static org.apache.iceberg.SnapshotSummary.TOTAL_DATA_FILES_PROP;
import static org.apache.iceberg.SnapshotSummary.TOTAL_DELETE_FILES_PROP;

/**
 * Reads the manifests of a view, and tells damage from a fault of the storage, which is thrown as it is.
 */
public final class Manifests
{
    private static final int MAX_MANIFESTS = 100_000;
    private static final int PARALLELISM = 16;
    // A scan might leave a manifest unread, and a large one is not cached, so its length stands in for its checksum
    static final long MAX_REREAD_BYTES = 1 << 20;

    private final ExecutorService executor;
    // Of the manifests that were parsed whole. Parsing costs far more than taking the bytes from Trino's cache
    private final Cache<String, HashCode> checksums = buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(MAX_MANIFESTS));

    @Inject
    public Manifests(@ForIcebergMetadata ExecutorService executor)
    {
        this.executor = executor;
    }

    /**
     * @throws DamageException unless a scan of the snapshots can be planned
     */
    void check(FileIO io, TableMetadata table, Collection<Snapshot> snapshots)
    {
        List<Runnable> slowChecks = new ArrayList<>();
        for (ManifestFile manifest : list(io, snapshots)) {
            if (isLarge(manifest) || checksums.getIfPresent(manifest.path()) == null) {
                slowChecks.add(() -> parseIfChanged(io, table, manifest));
            }
            else {
                parseIfChanged(io, table, manifest);
            }
        }
        runAll(slowChecks);
    }

    /**
     * The same, and parses the large manifests again, which can be corrupt at their old length.
     */
    void checkThoroughly(FileIO io, TableMetadata table, Collection<Snapshot> snapshots)
    {
        check(io, table, snapshots);
        runAll(list(io, snapshots).stream()
                .filter(Manifests::isLarge)
                .<Runnable>map(manifest -> () -> read(io, table, manifest, _ -> {}))
                .toList());
    }

    /**
     * Asks the storage, since a cache can outlive a file.
     *
     * @throws DamageException if a manifest or a list of them is gone
     */
    void checkExist(FileIO io, Collection<Snapshot> snapshots)
    {
        Stream<String> lists = snapshots.stream().map(Snapshot::manifestListLocation).filter(Objects::nonNull).distinct();
        runAll(Stream.concat(lists, list(io, snapshots).stream().map(ManifestFile::path))
                .<Runnable>map(location -> () -> requireExists(io, location))
                .toList());
    }

    /**
     * @throws DamageException if a file of any kind is gone or was cut short
     */
    void checkEveryFile(FileIO io, TableMetadata table, Collection<Snapshot> snapshots)
    {
        Map<String, OptionalLong> sizes = new HashMap<>();
        forEachFile(io, table, snapshots, sizes::put);
        runAll(sizes.entrySet().stream().<Runnable>map(file -> () -> checkLength(io, file.getKey(), file.getValue())).toList());
    }

    static void checkLength(FileIO io, String location, OptionalLong size)
    {
        requireExists(io, location);
        if (size.isPresent() && io.newInputFile(location).getLength() < size.getAsLong()) {
            throw new DamageException(FileFault.CORRUPT, List.of(location));
        }
    }

    /**
     * Gives each manifest list, manifest, data file and delete file of the snapshots, with its size if that is on record.
     *
     * @throws DamageException if some cannot be known
     */
    public void forEachFile(FileIO io, TableMetadata table, Collection<Snapshot> snapshots, BiConsumer<String, OptionalLong> action)
    {
        snapshots.stream().map(Snapshot::manifestListLocation).filter(Objects::nonNull).forEach(list -> action.accept(list, OptionalLong.empty()));
        for (ManifestFile manifest : list(io, snapshots)) {
            action.accept(manifest.path(), OptionalLong.of(manifest.length()));
            read(io, table, manifest, file -> action.accept(file.location(), OptionalLong.of(file.fileSizeInBytes())));
        }
    }

    private static Set<ManifestFile> list(FileIO io, Collection<Snapshot> snapshots)
    {
        Set<ManifestFile> all = new LinkedHashSet<>();
        for (Snapshot snapshot : snapshots) {
            String location = requireNonNullElse(snapshot.manifestListLocation(), "");
            List<ManifestFile> manifests = reading(io, location, () -> snapshot.allManifests(io));
            // Avro takes a file that was cut short for one with fewer entries
            if (lacksFiles(snapshot, manifests, DATA, TOTAL_DATA_FILES_PROP) || lacksFiles(snapshot, manifests, DELETES, TOTAL_DELETE_FILES_PROP)) {
                throw new DamageException(FileFault.CORRUPT, List.of(location));
            }
            all.addAll(manifests);
        }
        return all;
    }

    private static boolean lacksFiles(Snapshot snapshot, List<ManifestFile> manifests, ManifestContent content, String totalKey)
    {
        long listed = 0;
        for (ManifestFile manifest : manifests) {
            // Format 1 can leave the counts out
            if (manifest.addedFilesCount() == null || manifest.existingFilesCount() == null) {
                return false;
            }
            listed += manifest.content() == content ? manifest.addedFilesCount() + manifest.existingFilesCount() : 0;
        }
        return snapshot.summary() != null && listed < PropertyUtil.propertyAsLong(snapshot.summary(), totalKey, 0);
    }

    private static void read(FileIO io, TableMetadata table, ManifestFile manifest, Consumer<ContentFile<?>> action)
    {
        int count = reading(io, manifest.path(), () -> {
            int files = 0;
            try (ManifestReader<? extends ContentFile<?>> reader = manifest.content() == DATA
                    ? ManifestFiles.read(manifest, io, table.specsById())
                    : ManifestFiles.readDeleteManifest(manifest, io, table.specsById())) {
                for (ContentFile<?> file : reader) {
                    action.accept(file);
                    files++;
                }
            }
            return files;
        });
        if (count < requireNonNullElse(manifest.addedFilesCount(), 0) + requireNonNullElse(manifest.existingFilesCount(), 0)) {
            throw new DamageException(FileFault.CORRUPT, List.of(manifest.path()));
        }
    }

    private void parseIfChanged(FileIO io, TableMetadata table, ManifestFile manifest)
    {
        HashCode checksum = checksum(io, manifest);
        if (!checksum.equals(checksums.getIfPresent(manifest.path()))) {
            read(io, table, manifest, _ -> {});
            checksums.put(manifest.path(), checksum);
        }
    }

    private static boolean isLarge(ManifestFile manifest)
    {
        return manifest.length() > MAX_REREAD_BYTES;
    }

    private static HashCode checksum(FileIO io, ManifestFile manifest)
    {
        return reading(io, manifest.path(), () -> {
            if (isLarge(manifest)) {
                return HashCode.fromLong(io.newInputFile(manifest.path()).getLength());
            }
            try (InputStream input = io.newInputFile(manifest).newStream()) {
                return Hashing.crc32c().hashBytes(input.readAllBytes());
            }
        });
    }

    private static <T> T reading(FileIO io, String location, Callable<T> read)
    {
        try {
            return read.call();
        }
        catch (Exception e) {
            Optional<FileFault> fault = FileFault.of(e);
            if (fault.equals(Optional.of(FileFault.CORRUPT))) {
                throw new DamageException(FileFault.CORRUPT, List.of(location));
            }
            fault.ifPresent(_ -> requireExists(io, location));
            Throwables.throwIfUnchecked(e);
            throw new TrinoException(ICEBERG_FILESYSTEM_ERROR, "Cannot read " + location, e);
        }
    }

    private static void requireExists(FileIO io, String location)
    {
        if (!io.newInputFile(location).exists()) {
            throw new DamageException(FileFault.LOST, List.of(location));
        }
    }

    private void runAll(List<Runnable> tasks)
    {
        try {
            processWithAdditionalThreads(Lists.transform(tasks, Executors::callable), new BoundedExecutor(executor, PARALLELISM));
        }
        catch (ExecutionException e) {
            Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
            throw new UncheckedExecutionException(e.getCause());
        }
    }

    /**
     * Its message completes "The view is set aside, because ...".
     */
    static final class DamageException
            extends RuntimeException
    {
        DamageException(FileFault fault, List<String> locations)
        {
            super(fault.describe(locations));
        }
    }
}
