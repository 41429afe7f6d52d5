package io.trino.plugin.icebergmv.catalog;

import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.trino.plugin.iceberg.IcebergErrorCode;
import io.trino.plugin.icebergmv.catalog.Manifests.DamageException;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.view.Damage;
import io.trino.plugin.icebergmv.view.FileFault;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.spi.ErrorCode;
import io.trino.spi.StandardErrorCode;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

import static java.util.Objects.requireNonNull;

/**
 * Sets aside the views of one transaction that have a lost or corrupt file. Manifests are checked while a statement is planned,
 * so it can go another way. Any other file shows only in the failure of a query.
 */
public final class DamageCheck
{
    private static final Logger log = Logger.get(DamageCheck.class);

    // Iceberg's own exceptions reach the engine as internal errors
    private static final Set<ErrorCode> MANIFEST_ERRORS = Set.of(
            StandardErrorCode.GENERIC_INTERNAL_ERROR.toErrorCode(),
            IcebergErrorCode.ICEBERG_MISSING_METADATA.toErrorCode(),
            IcebergErrorCode.ICEBERG_INVALID_METADATA.toErrorCode());

    private final ViewCatalog catalog;
    private final Manifests manifests;
    private final DamageMarks marks;
    private final ViewStore store;
    private final ViewCommitter committer;
    private final BackgroundSession background;
    private final Engine engine;
    private final Map<SchemaTableName, String> uuidsOfViewsRead = new ConcurrentHashMap<>();
    private final Set<Long> soundSnapshotIds = ConcurrentHashMap.newKeySet();

    @Inject
    public DamageCheck(
            ViewCatalog catalog,
            Manifests manifests,
            DamageMarks marks,
            ViewStore store,
            ViewCommitter committer,
            BackgroundSession background,
            Engine engine)
    {
        this.catalog = catalog;
        this.manifests = manifests;
        this.marks = marks;
        this.store = store;
        this.committer = committer;
        this.background = background;
        this.engine = engine;
    }

    /**
     * The view as the transaction sees it from now on. A fault of the storage is left for the read itself to meet.
     */
    public MaterializedView check(ConnectorSession session, MaterializedView view, Rows rows)
    {
        try {
            return checkOrFail(session, view, rows);
        }
        catch (RuntimeException e) {
            log.debug(e, "Cannot check the manifests of %s", view.name());
            return view;
        }
    }

    public MaterializedView checkOrFail(ConnectorSession session, MaterializedView view, Rows rows)
    {
        uuidsOfViewsRead.put(view.name(), view.table().uuid());
        if (marks.isMarkedAfterInquiries(view.table())) {
            return catalog.reread(view);
        }
        List<Snapshot> unchecked = rows.snapshots(view.table()).stream()
                .filter(snapshot -> !soundSnapshotIds.contains(snapshot.snapshotId()))
                .toList();
        return setAsideIfDamaged(view, () -> {
            manifests.check(io(session, view), view.table(), unchecked);
            unchecked.forEach(snapshot -> soundSnapshotIds.add(snapshot.snapshotId()));
        });
    }

    /**
     * For a refresh with nothing else to do, since it costs a call to the storage for each manifest.
     */
    public MaterializedView checkPastCache(ConnectorSession session, MaterializedView view)
    {
        return setAsideIfDamaged(view, () -> manifests.checkExist(io(session, view), Rows.ALL.snapshots(view.table())));
    }

    /**
     * For a replace that would keep the rows, since it costs calls to the storage for each file.
     */
    public void checkEveryFile(ConnectorSession session, MaterializedView view)
    {
        setAsideIfDamaged(view, () -> manifests.checkEveryFile(io(session, view), view.table(), Rows.ALL.snapshots(view.table())));
    }

    /**
     * To be called before the client hears how the query ended, so that its next statement finds the view set aside.
     */
    public void afterQuery(ConnectorSession session)
    {
        if (uuidsOfViewsRead.isEmpty()) {
            return;
        }
        Optional<TrinoException> failure = engine.failure(session)
                .filter(error -> FileFault.reportedBy(error).isPresent() || MANIFEST_ERRORS.contains(error.getErrorCode()));
        failure.ifPresent(error -> marks.inquire(Set.copyOf(uuidsOfViewsRead.values()), () -> diagnoseAll(error)));
    }

    private void diagnoseAll(TrinoException failure)
    {
        for (SchemaTableName view : uuidsOfViewsRead.keySet()) {
            try {
                diagnose(view, failure);
            }
            catch (RuntimeException e) {
                log.debug(e, "Cannot tell whether %s is damaged", view);
            }
        }
    }

    // It goes by the latest version: the query may have read one that has expired since, or that a refresh has mended
    private void diagnose(SchemaTableName name, TrinoException failure)
    {
        TableOperations operations = store.operations(background, name);
        TableMetadata table = operations.current();
        if (!(catalog.read(name, table).orElse(null) instanceof MaterializedView latest)) {
            return;
        }
        if (setAsideIfDamaged(latest, () -> findCause(operations.io(), table, Rows.ALL.snapshots(table), failure)).damage().isPresent()) {
            return;
        }
        try {
            findCause(operations.io(), table, table.snapshots(), failure);
        }
        catch (DamageException e) {
            log.warn("Removing the earlier snapshots of materialized view %s, because %s", name, e.getMessage());
            committer.commit(background, latest, staged -> staged.update(Damage::withoutEarlierSnapshots));
        }
    }

    private void findCause(FileIO io, TableMetadata table, List<Snapshot> snapshots, TrinoException failure)
    {
        Optional<FileFault> reported = FileFault.reportedBy(failure);
        if (reported.isEmpty()) {
            manifests.checkThoroughly(io, table, snapshots);
            return;
        }
        Map<String, OptionalLong> named = new LinkedHashMap<>();
        manifests.forEachFile(io, table, snapshots, (location, size) -> {
            if (failure.getRawMessage().contains(FileFault.fileName(location))) {
                named.put(location, size);
            }
        });
        named.forEach((location, size) -> Manifests.checkLength(io, location, size));
        if (reported.get() == FileFault.CORRUPT && !named.isEmpty()) {
            throw new DamageException(FileFault.CORRUPT, List.copyOf(named.keySet()));
        }
    }

    private MaterializedView setAsideIfDamaged(MaterializedView view, Runnable check)
    {
        if (view.damage().isPresent()) {
            return view;
        }
        try {
            check.run();
            return view;
        }
        catch (DamageException e) {
            return setAside(view, requireNonNull(e.getMessage()));
        }
    }

    private MaterializedView setAside(MaterializedView view, String cause)
    {
        log.warn("Setting materialized view %s aside until a refresh rebuilds it, because %s", view.name(), cause);
        marks.put(view.table(), cause);
        MaterializedView marked = catalog.reread(view);
        try {
            // Every commit carries the marks. The reader need have no right to write
            committer.commit(background, view, _ -> {});
        }
        catch (RuntimeException e) {
            log.warn("Cannot record that %s is set aside, so other clusters must find out for themselves: %s", view.name(), e);
        }
        return marked;
    }

    private FileIO io(ConnectorSession session, MaterializedView view)
    {
        return catalog.table(session, view.name()).orElseThrow().io();
    }

    public enum Rows
    {
        VISIBLE,
        /**
         * Hidden rows too, which a refresh reads, and a query that brings the view up to date.
         */
        ALL;

        List<Snapshot> snapshots(TableMetadata table)
        {
            return Damage.ownRefs(table).entrySet().stream()
                    .filter(ref -> this == ALL || ref.getKey().equals(SnapshotRef.MAIN_BRANCH) || ref.getKey().equals(StoredFormat.REFRESH_TAG))
                    .map(ref -> table.snapshot(ref.getValue().snapshotId()))
                    .distinct()
                    .toList();
        }
    }
}
