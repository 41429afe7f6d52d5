package io.trino.plugin.icebergmv.maintain;

import com.google.common.collect.Sets;
import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.trino.plugin.iceberg.IcebergConfig;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.changes.SideBySide;
import io.trino.plugin.icebergmv.view.Damage;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.connector.ConnectorSession;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.io.FileIO;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Loads side by side what planning a refresh would ask for one after another: the sources that the last refresh read, the manifests
 * that they have gained since, and the view's own. The transaction keeps the tables, and Trino's metadata cache keeps the files.
 */
public final class Prefetch
{
    private static final Logger log = Logger.get(Prefetch.class);
    // The cache does not take large files
    private static final long MAX_BYTES = 4 << 20;
    // More might push the first out of the cache before they are used
    private static final long MAX_BYTES_PER_TABLE = 16 << 20;

    private final ViewCatalog catalog;
    private final SideBySide sideBySide;
    private final boolean cachesFiles;

    @Inject
    public Prefetch(ViewCatalog catalog, SideBySide sideBySide, IcebergConfig config)
    {
        this.catalog = catalog;
        this.sideBySide = sideBySide;
        this.cachesFiles = config.isMetadataCacheEnabled();
    }

    public void load(ConnectorSession session, MaterializedView view)
    {
        List<Runnable> loads = new ArrayList<>();
        view.intactState().ifPresent(state -> {
            for (SourceState source : state.sources()) {
                if (source.hasSnapshots() && catalog.contains(source.qualifiedName())) {
                    loads.add(() -> catalog.table(session, source.tableName()).ifPresent(table -> loadChange(table, source)));
                }
            }
            loads.add(() -> catalog.table(session, view.name()).ifPresent(table -> loadStores(table.io(), view)));
        });
        sideBySide.forEach(loads, load -> {
            try {
                load.run();
            }
            catch (RuntimeException e) {
                // If it matters, planning meets the error again, and knows what to make of it
                log.debug(e, "Cannot prefetch for the refresh of %s", view.name());
            }
        });
    }

    private void loadChange(BaseTable table, SourceState source)
    {
        Snapshot before = source.snapshotId().isPresent() ? table.snapshot(source.snapshotId().getAsLong()) : null;
        Snapshot now = table.currentSnapshot();
        if (cachesFiles && before != null && now != null && before.snapshotId() != now.snapshotId()) {
            listManifests(table.io(), List.of(before, now));
            read(table.io(), Sets.symmetricDifference(Set.copyOf(before.allManifests(table.io())), Set.copyOf(now.allManifests(table.io()))));
        }
    }

    private void loadStores(FileIO io, MaterializedView view)
    {
        if (cachesFiles) {
            List<Snapshot> snapshots = Damage.ownRefs(view.table()).values().stream().map(ref -> view.table().snapshot(ref.snapshotId())).distinct().toList();
            read(io, listManifests(io, snapshots));
        }
    }

    private Set<ManifestFile> listManifests(FileIO io, List<Snapshot> snapshots)
    {
        Set<ManifestFile> manifests = ConcurrentHashMap.newKeySet();
        sideBySide.forEach(snapshots, snapshot -> manifests.addAll(snapshot.allManifests(io)));
        return manifests;
    }

    private void read(FileIO io, Set<ManifestFile> manifests)
    {
        List<ManifestFile> live = manifests.stream()
                .filter(manifest -> manifest.length() <= MAX_BYTES && (manifest.hasAddedFiles() || manifest.hasExistingFiles()))
                .toList();
        if (live.stream().mapToLong(ManifestFile::length).sum() > MAX_BYTES_PER_TABLE) {
            return;
        }
        sideBySide.forEach(live, manifest -> {
            try (InputStream input = io.newInputFile(manifest).newStream()) {
                var _ = input.read();
            }
            catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }
}
