package io.trino.plugin.icebergmv.maintain;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.changes.Baseline;
import io.trino.plugin.icebergmv.changes.FileChange;
import io.trino.plugin.icebergmv.changes.LiveFile;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.changes.TableChange;
import io.trino.plugin.icebergmv.incremental.Inputs;
import io.trino.plugin.icebergmv.incremental.Inputs.Change;
import io.trino.plugin.icebergmv.incremental.Program;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.plugin.icebergmv.incremental.StoreScan;
import io.trino.plugin.icebergmv.maintain.Backlog.SourceChange;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans.Size;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.type.TimeZoneKey;
import org.apache.iceberg.TableMetadata;

import java.time.ZonedDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

import static io.trino.plugin.icebergmv.maintain.RefreshSessionProperties.smallViewRows;
import static java.util.Objects.requireNonNull;

/**
 * Gives the refresh rules their relations as tokens.
 */
public final class PinnedInputs
        implements Inputs
{
    private static final int READ_ROWS_PER_WRITTEN_ROW = 100;

    private final ConnectorSession session;
    private final ViewCatalog catalog;
    private final PinnedScans scans;
    private final MaterializedView view;
    private final Map<CatalogSchemaTableName, SourceState> sources;
    private final Map<CatalogSchemaTableName, SourceChange> changes;
    private final List<StoredRows> stored;
    private final Function<Store, StoredRows> files;
    private final Purpose purpose;
    private final int maxStages;
    private final Map<Object, String> relations = new HashMap<>();
    private final Map<String, StoredRows> operatorStores = new HashMap<>();

    PinnedInputs(
            InspectedView inspected,
            PinnedScans scans,
            Map<CatalogSchemaTableName, SourceChange> changes,
            List<StoredRows> stored,
            Function<Store, StoredRows> files,
            Purpose purpose,
            int maxStages)
    {
        this.maxStages = maxStages;
        this.session = inspected.session();
        this.catalog = inspected.catalog();
        this.scans = scans;
        this.view = inspected.view();
        this.sources = Maps.uniqueIndex(inspected.query().sources(), SourceState::qualifiedName);
        this.changes = changes;
        this.stored = stored;
        this.files = files;
        this.purpose = purpose;
    }

    @Override
    public String current(CatalogSchemaTableName table)
    {
        return snapshot(table, source(table).snapshotId());
    }

    @Override
    public Optional<String> signed(String relation)
    {
        return Optional.of(sizeOf(relation))
                .filter(size -> size.kind() != Size.Kind.CHANGE)
                .map(_ -> relation(List.of(relation, "signed"), () -> scans.signed(session, relation)));
    }

    @Override
    public long rows(CatalogSchemaTableName table)
    {
        TableMetadata metadata = catalog.table(session, table.getSchemaTableName()).orElseThrow().operations().current();
        return SnapshotLineage.recordCount(metadata, source(table).snapshotId());
    }

    @Override
    public Optional<Change> change(CatalogSchemaTableName table)
    {
        return Optional.ofNullable(changes.get(table)).map(pending -> {
            TableChange change = pending.change();
            return new Change(
                    previous(table, pending.previous()),
                    relation(table, () -> scans.change(session, table.getSchemaTableName(), change)),
                    change.mayAddRows() ? Math.max(1, change.addedRows()) : 0,
                    change.mayRemoveRows() ? Math.max(1, change.removedRows()) : 0,
                    change.rewritesRows());
        });
    }

    /**
     * Of a table that has a {@link #change}.
     */
    public List<FileChange> changedFiles(CatalogSchemaTableName table)
    {
        return requireNonNull(changes.get(table)).change().files();
    }

    @Override
    public StoreScan stored()
    {
        return rowsOf(stored.stream().filter(part -> !part.store().isPrivate() || !part.files().isEmpty()).toList());
    }

    @Override
    public Holding stored(Store store)
    {
        StoredRows held = filesOf(store);
        return new Holding(rowsOf(List.of(held)), held.rowCount(), held.rowCount() < smallViewRows(session));
    }

    /**
     * Of an operator's store.
     */
    public StoredRows filesOf(Store store)
    {
        return operatorStores.computeIfAbsent(store.name(), _ -> files.apply(store));
    }

    @Override
    public boolean storesFewRows()
    {
        return switch (purpose) {
            // However few the rows are, each partition would get a new file
            case Purpose.Refresh _ -> view.table().spec().isUnpartitioned() && storedRows() < smallViewRows(session);
            // A query reads all of the stored rows either way, and writes none
            case Purpose.Query _ -> !storesManyRows();
        };
    }

    @Override
    public boolean storesManyRows()
    {
        return !areQuickToRead(storedRows());
    }

    @Override
    public boolean areQuickToRead(long rows)
    {
        return rows / READ_ROWS_PER_WRITTEN_ROW < smallViewRows(session);
    }

    @Override
    public boolean writesStores()
    {
        return purpose instanceof Purpose.Refresh;
    }

    @Override
    public boolean usesPasses()
    {
        return RefreshSessionProperties.arePassesEnabled(session);
    }

    @Override
    public int maxStages()
    {
        return maxStages;
    }

    @Override
    public boolean needsColumn(int position)
    {
        return !(purpose instanceof Purpose.Query(Set<Integer> columns)) || columns.contains(position);
    }

    @Override
    public ZonedDateTime previousClock()
    {
        RefreshState state = view.state().orElseThrow();
        return state.startTime().atZone(TimeZoneKey.getTimeZoneKey(state.start().timeZone()).getZoneId());
    }

    /**
     * @param parts files of stores that have the same columns
     */
    public StoreScan rowsOf(List<StoredRows> parts)
    {
        return scan(parts, part -> pinStoredRows(part, Lists.transform(part.files(), FileChange.Added::new), part.rowCount()));
    }

    /**
     * The rows that the delete files of these data files have removed.
     */
    public StoreScan deletedRowsOf(StoredRows deletedFrom)
    {
        return scan(List.of(deletedFrom), part -> pinStoredRows(
                part,
                Lists.transform(part.files(), file -> new FileChange.Redeleted(file.withoutDeletes(), file)),
                part.files().stream().mapToLong(LiveFile::deletedRows).sum()));
    }

    private static StoreScan scan(List<StoredRows> parts, Function<StoredRows, String> pin)
    {
        Map<Store, StoredRows> byStore = Maps.uniqueIndex(parts, StoredRows::store);
        return StoreScan.of(List.copyOf(byStore.keySet()), store -> pin.apply(requireNonNull(byStore.get(store))));
    }

    private String pinStoredRows(StoredRows part, List<FileChange> chosen, long rows)
    {
        return scans.storedRows(session, view, part.fields(), chosen, rows);
    }

    /**
     * The program as it is to be printed.
     */
    public Program withKeySummaries(Program program)
    {
        return KeySummaries.addTo(program, session, view.definition().query(), scans, maxStages);
    }

    public Size sizeOf(String relation)
    {
        return scans.sizeOf(relation).orElseThrow();
    }

    private long storedRows()
    {
        return stored.stream().mapToLong(StoredRows::rowCount).sum();
    }

    private SourceState source(CatalogSchemaTableName table)
    {
        return requireNonNull(sources.get(table), table::toString);
    }

    private String previous(CatalogSchemaTableName table, Baseline baseline)
    {
        if (baseline.laterFiles().isEmpty()) {
            return snapshot(table, baseline.snapshotId());
        }
        return relation(List.of(table, "baseline"), () -> scans.baseline(session, table.getSchemaTableName(), baseline));
    }

    private String snapshot(CatalogSchemaTableName table, OptionalLong snapshotId)
    {
        return relation(
                List.of(table, snapshotId),
                () -> scans.snapshot(session, table.getSchemaTableName(), snapshotId, PinnedScans.Extent.PRUNED));
    }

    private String relation(Object key, Supplier<String> sql)
    {
        return relations.computeIfAbsent(key, _ -> sql.get());
    }
}
