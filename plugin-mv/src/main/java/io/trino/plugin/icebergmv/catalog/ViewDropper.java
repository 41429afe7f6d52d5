package io.trino.plugin.icebergmv.catalog;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Multiset;
import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.trino.filesystem.FileIterator;
import io.trino.filesystem.Location;
import io.trino.filesystem.Locations;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.filesystem.TrinoFileSystemFactory;
import io.trino.plugin.iceberg.ForIcebergMetadata;
import io.trino.plugin.iceberg.IcebergFileSystemFactory;
import io.trino.plugin.iceberg.IcebergTableCredentials;
import io.trino.plugin.icebergmv.catalog.ViewDirectory.KnownView;
import io.trino.plugin.icebergmv.view.DamagedView;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CatalogUtil;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;

/**
 * Drops views. The name goes at once, and the files when the last query on this coordinator that reads them has ended.
 */
public final class ViewDropper
{
    private static final Logger log = Logger.get(ViewDropper.class);

    private final ViewStore store;
    private final ViewDirectory directory;
    private final OpenReads openReads;
    private final IcebergFileSystemFactory tableFileSystems;
    private final TrinoFileSystemFactory fileSystems;
    private final ExecutorService executor;
    private final Multiset<Location> keptFiles = ConcurrentHashMultiset.create();

    @Inject
    public ViewDropper(
            ViewStore store,
            ViewDirectory directory,
            OpenReads openReads,
            IcebergFileSystemFactory tableFileSystems,
            TrinoFileSystemFactory fileSystems,
            @ForIcebergMetadata ExecutorService executor)
    {
        this.store = store;
        this.directory = directory;
        this.openReads = openReads;
        this.tableFileSystems = tableFileSystems;
        this.fileSystems = fileSystems;
        this.executor = executor;
    }

    public void drop(ConnectorSession session, ViewCatalog catalog, ViewEntry view)
    {
        if (store.claimFiles(session, view.name())) {
            // Whatever is being read has been loaded, and so is known
            Optional<KnownView> known = view instanceof MaterializedView usable ? Optional.of(KnownView.of(usable)) : directory.find(view.name());
            try {
                dropAfterReads(session, catalog, view, known);
            }
            catch (RuntimeException e) {
                known.map(KnownView::uuid).ifPresent(openReads::reopen);
                throw e;
            }
        }
        directory.remove(view.name());
    }

    /**
     * The files of dropped views that are still being read. A new view may take their location: only they are deleted, and not the directory.
     */
    Set<Location> keptFiles()
    {
        return ImmutableSet.copyOf(keptFiles.elementSet());
    }

    private void dropAfterReads(ConnectorSession session, ViewCatalog catalog, ViewEntry view, Optional<KnownView> known)
    {
        boolean hasMetadata = !(view instanceof DamagedView damaged) || damaged.table().isPresent();
        Optional<CompletableFuture<?>> reads = known.map(found -> openReads.closeToNewReads(found.uuid(), found.location()));
        // S3 Tables drops no table without its files
        if (reads.isPresent() && !reads.get().isDone() && !Locations.isS3Tables(known.orElseThrow().location())) {
            Optional<BaseTable> table = hasMetadata ? catalog.table(session, view.name()) : Optional.empty();
            TrinoFileSystem fileSystem = table
                    .map(found -> tableFileSystems.create(session.getIdentity(), IcebergTableCredentials.forFileIO(found.io())))
                    .orElseGet(() -> fileSystems.create(session));
            catalog.trinoCatalog().unregisterTable(session, view.name());

            List<Location> files = list(fileSystem, known.orElseThrow().location());
            keptFiles.addAll(files);
            var _ = reads.get().thenRunAsync(() -> delete(view.name(), table, fileSystem, files), executor);
        }
        else if (hasMetadata) {
            catalog.trinoCatalog().dropTable(session, view.name());
        }
        else {
            catalog.trinoCatalog().dropCorruptedTable(session, view.name());
        }
    }

    private static List<Location> list(TrinoFileSystem fileSystem, String location)
    {
        List<Location> found = new ArrayList<>();
        try {
            FileIterator files = fileSystem.listFiles(Location.of(location));
            while (files.hasNext()) {
                found.add(files.next().location());
            }
        }
        catch (IOException | RuntimeException e) {
            log.warn(e, "Cannot list %s, so only the files that the dropped view refers to will be deleted", location);
        }
        return found;
    }

    private void delete(SchemaTableName name, Optional<BaseTable> table, TrinoFileSystem fileSystem, List<Location> files)
    {
        try (ThreadContextClassLoader _ = new ThreadContextClassLoader(getClass().getClassLoader())) {
            try {
                // Some can lie elsewhere, as after a replace that moved the view
                table.ifPresent(found -> CatalogUtil.dropTableData(found.io(), found.operations().current()));
            }
            finally {
                fileSystem.deleteFiles(files);
            }
        }
        catch (IOException | RuntimeException e) {
            log.warn(e, "Cannot delete all files of the dropped materialized view %s", name);
        }
        finally {
            files.forEach(keptFiles::remove);
        }
    }
}
