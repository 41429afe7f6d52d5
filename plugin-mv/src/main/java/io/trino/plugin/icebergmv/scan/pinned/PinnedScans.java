package io.trino.plugin.icebergmv.scan.pinned;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.catalog.OpenReads;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.changes.Baseline;
import io.trino.plugin.icebergmv.changes.FileChange;
import io.trino.plugin.icebergmv.changes.LiveFile;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.changes.TableChange;
import io.trino.plugin.icebergmv.incremental.Inputs;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.scan.accelerate.KeyChannels;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.FileColumn;
import io.trino.plugin.icebergmv.view.FileFields;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.plugin.icebergmv.view.TableLayout;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTableVersion;
import io.trino.spi.connector.MaterializedViewNotFoundException;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.TableNotFoundException;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import static com.google.common.base.Suppliers.memoize;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.iceberg.IcebergUtil.getColumnHandle;
import static io.trino.plugin.iceberg.IcebergUtil.getTopLevelColumns;
import static io.trino.spi.StandardErrorCode.INVALID_VIEW;
import static io.trino.spi.type.BigintType.BIGINT;
import static java.util.Objects.requireNonNull;

/**
 * Lets SQL name a table's earlier rows, its change, or a view's stored rows, as {@code name FOR VERSION AS OF token}.
 * The name stays, so access control applies as usual. A token means something only in the query that made it.
 */
public final class PinnedScans
{
    /**
     * SQL that holds tokens is analyzed with this default schema, which tells that a view's name stands for its table:
     * the engine ignores a version on a materialized view.
     */
    public static final String SCHEMA = "$pinned";

    private final ViewCatalog catalog;
    private final IcebergMetadata tables;
    private final OpenReads openReads;
    private final TypeManager typeManager;
    private final Map<Long, Pin> pins = new ConcurrentHashMap<>();
    private final Map<String, Pin> pinsByRelation = new ConcurrentHashMap<>();
    private final Map<Long, FileScan> fileScans = new ConcurrentHashMap<>();
    private final Map<String, OpenReads.Read> readsByUuid = new HashMap<>();
    private boolean closed;

    @Inject
    public PinnedScans(ViewCatalog catalog, IcebergMetadata tables, OpenReads openReads, TypeManager typeManager)
    {
        this.catalog = catalog;
        this.tables = tables;
        this.openReads = openReads;
        this.typeManager = typeManager;
    }

    /**
     * The declared columns of what a view's last refresh stored.
     */
    public ConnectorTableHandle viewRows(ConnectorSession session, MaterializedView view)
    {
        RefreshState state = view.intactState()
                .orElseThrow(() -> new TrinoException(INVALID_VIEW, "Materialized view %s has no stored rows".formatted(view.name())));
        // Another engine's compaction keeps the rows, but drops their zones and alters what its format cannot hold
        OptionalLong snapshotId = state.contents().needsOwnFiles() ? view.refreshedSnapshotId() : SnapshotLineage.currentSnapshotId(view.table());
        keepOpen(view.name(), view.table(), snapshotId);
        FileFields layout = declaredLayout(view);
        if (!state.contents().needsOwnFiles() && layout.columns().stream().allMatch(column -> column.type().equals(column.field().getType()))) {
            return Handles.ofView((IcebergTableHandle) tables.getTableHandle(session, view.name(), Optional.empty(), Optional.empty()), view.table());
        }
        return allFiles(session, view.name(), snapshotId, layout, state.rowCount());
    }

    /**
     * The same, and then the state columns. Another engine's compaction drops those, so they are read as the refresh left them.
     */
    public ConnectorTableHandle viewRowsWithState(ConnectorSession session, MaterializedView view, List<Type> stateTypes)
    {
        FileFields layout = FileFields.visible(view.table().schema(), view.definition().columnTypes(typeManager), stateTypes, typeManager);
        return allFiles(session, view.name(), view.refreshedSnapshotId(), layout, view.intactState().orElseThrow().rowCount());
    }

    /**
     * What the last refresh left in one of a view's private stores.
     */
    public ConnectorTableHandle storeRows(ConnectorSession session, MaterializedView view, Store store)
    {
        OptionalLong snapshotId = view.intactState().orElseThrow().contents().snapshotId(store.name());
        FileFields layout = FileFields.of(store, view.table().schema(), 0, typeManager);
        return allFiles(session, view.name(), snapshotId, layout, SnapshotLineage.recordCount(view.table(), snapshotId));
    }

    /**
     * The declared columns alone, which the view's table lacks between a replace and the next refresh.
     */
    public ConnectorTableHandle noRows(ConnectorSession session, MaterializedView view)
    {
        Schema schema = TableLayout.of(view.definition(), ViewDefinition.Clustering.NONE, typeManager).schema();
        FileFields layout = FileFields.visible(schema, view.definition().columnTypes(typeManager), List.of(), typeManager);
        return allFiles(session, view.name(), OptionalLong.empty(), layout, 0);
    }

    /**
     * A source's rows at a baseline, under its present columns.
     */
    public String baseline(ConnectorSession session, SchemaTableName name, Baseline baseline)
    {
        BaseTable table = table(session, name);
        FileFields layout = sourceLayout(session, name);
        Supplier<List<FileChange>> files = memoize(() -> Lists.transform(baseline.files(table), FileChange.Added::new));
        long rows = SnapshotLineage.recordCount(table.operations().current(), baseline.snapshotId());
        FileScanHandle handle = register(name, "baseline", new FileScan(table, layout.fileSchema(), byName(layout), files, rows));
        return pin(session, name, withExtent(handle, Extent.PRUNED), new Size(Size.Kind.SOURCE, rows, 1));
    }

    /**
     * A source's rows at a snapshot, under its present columns.
     */
    public String snapshot(ConnectorSession session, SchemaTableName name, OptionalLong snapshotId, Extent extent)
    {
        TableMetadata table = table(session, name).operations().current();
        boolean isView = StoredFormat.isView(table);
        if (isView) {
            keepOpen(name, table, snapshotId);
        }
        // Iceberg binds a filter on an earlier snapshot to that snapshot's column names
        boolean hasOtherSchema = snapshotId.isPresent() &&
                !snapshotId.equals(SnapshotLineage.currentSnapshotId(table)) &&
                !Objects.equals(table.snapshot(snapshotId.getAsLong()).schemaId(), table.currentSchemaId());
        Size size = new Size(Size.Kind.SOURCE, SnapshotLineage.recordCount(table, snapshotId), 1);
        if (isView || hasOtherSchema) {
            return pin(session, name, withExtent(allFiles(session, name, snapshotId, sourceLayout(session, name), size.rows()), extent), size);
        }
        // Trino's own handle is made first for its checks of what it can read
        tables.getTableHandle(session, name, Optional.empty(), Optional.empty());
        return pin(session, name, Handles.pinned(Handles.of(name, table, snapshotId, table.schema()), table, extent), size);
    }

    /**
     * A source's columns and {@link Inputs#SIGN}.
     */
    public String change(ConnectorSession session, SchemaTableName name, TableChange change)
    {
        TableMetadata table = table(session, name).operations().current();
        long rows = Math.max(1, change.rows());
        double share = (double) rows / Math.max(rows, SnapshotLineage.recordCount(table, SnapshotLineage.currentSnapshotId(table)));
        FileFields layout = sourceLayout(session, name);
        FileScan scan = new FileScan(table(session, name), layout.fileSchema(), withSign(byName(layout)), change::files, rows);
        return pin(session, name, register(name, "change", scan), new Size(Size.Kind.CHANGE, rows, share));
    }

    /**
     * A token's rows as the change that adds them all.
     */
    public String signed(ConnectorSession session, String relation)
    {
        Pin pin = requireNonNull(pinsByRelation.get(relation), relation);
        FileScan rows = fileScan(pin.handle() instanceof FileScanHandle files
                ? files
                : allFiles(session, pin.name(), ((IcebergTableHandle) pin.handle()).getSnapshotId(), sourceLayout(session, pin.name()), pin.size().rows()));
        FileScan scan = new FileScan(rows.table(), rows.fileSchema(), withSign(rows.columns()), rows.files(), rows.rows());
        return pin(session, pin.name(), withExtent(register(pin.name(), "signed", scan), Extent.PRUNED), pin.size());
    }

    private static Map<String, ColumnHandle> withSign(Map<String, ColumnHandle> columns)
    {
        return ImmutableMap.<String, ColumnHandle>builder().putAll(columns).put(Inputs.SIGN, new SignColumn(Inputs.SIGN)).buildKeepingLast();
    }

    /**
     * Rows of a view's files as {@code c0}, {@code c1}, ... and {@link Inputs#ROW_ID}. No mask is written for such names.
     */
    public String storedRows(ConnectorSession session, MaterializedView view, FileFields layout, List<FileChange> files, long rows)
    {
        Map<String, ColumnHandle> columns = new LinkedHashMap<>();
        for (FileColumn column : layout.columns()) {
            String name = Inputs.column(columns.size());
            columns.put(name, new FileColumn(name, column.type(), column.form(), column.field(), column.zoneField()));
        }
        IcebergColumnHandle rowId = (IcebergColumnHandle) tables.getMergeRowIdColumnHandle(
                session,
                Handles.of(view.name(), view.table(), OptionalLong.empty(), layout.fileSchema()));
        columns.put(Inputs.ROW_ID, new FileColumn(Inputs.ROW_ID, Inputs.ROW_ID_TYPE, FileColumn.Form.PLAIN, rowId, Optional.empty()));
        FileScan scan = new FileScan(table(session, view.name()), layout.fileSchema(), columns, () -> files, rows);
        return pin(session, view.name(), withExtent(register(view.name(), "stored rows", scan), Extent.PRUNED), new Size(Size.Kind.STORE, rows, 1));
    }

    /**
     * Empty for SQL that is not a token's.
     */
    public Optional<Size> sizeOf(String relation)
    {
        return Optional.ofNullable(pinsByRelation.get(relation)).map(Pin::size);
    }

    /**
     * The same rows and {@link KeyChannels}, for one join to send a summary of these columns through. Empty if the scan could not use one.
     */
    public Optional<String> withKeyChannels(ConnectorSession session, StoredQuery reader, String relation, List<String> key, int channels)
    {
        Pin pin = requireNonNull(pinsByRelation.get(relation), relation);
        IcebergTableHandle table = (IcebergTableHandle) Handles.scannedTable(pin.handle());
        Map<String, ColumnHandle> columns = new LinkedHashMap<>(
                pin.handle() instanceof FileScanHandle files ? fileScan(files).columns() : byName(sourceLayout(session, pin.name())));
        List<Integer> fields = new ArrayList<>();
        for (String name : key) {
            if (!(columns.get(name) instanceof FileColumn column) || !column.codec(typeManager.getTypeOperators()).keepsValues()) {
                return Optional.empty();
            }
            fields.add(column.field().getId());
        }
        Set<String> names = IntStream.range(0, channels).mapToObj(KeyChannels::name).collect(toImmutableSet());
        if (!Handles.isPruned(table) || !catalog.ownerMayRead(session, reader, catalog.qualified(pin.name()), names)) {
            return Optional.empty();
        }
        return KeyChannels.addTo(table, fields, channels).map(receiver -> {
            if (!(pin.handle() instanceof FileScanHandle files)) {
                return pin(session, pin.name(), receiver, pin.size());
            }
            for (int channel = 0; channel < channels; channel++) {
                String name = KeyChannels.name(channel);
                columns.put(name, FileColumn.plain(name, getColumnHandle(KeyChannels.field(channel), typeManager)));
            }
            FileScan scan = fileScan(files);
            long token = newToken();
            fileScans.put(token, new FileScan(scan.table(), scan.fileSchema(), columns, scan.files(), scan.rows()));
            return pin(session, pin.name(), new FileScanHandle(token, files.description(), receiver), pin.size());
        });
    }

    public Optional<ConnectorTableHandle> resolve(ConnectorSession session, SchemaTableName name, ConnectorTableVersion version)
    {
        return Optional.ofNullable(version.getVersionType().equals(BIGINT) ? pins.get((Long) version.getVersion()) : null)
                .filter(pin -> pin.queryId().equals(session.getQueryId()) && pin.name().equals(name))
                .map(Pin::handle);
    }

    public boolean hasTokens(SchemaTableName name)
    {
        return pins.values().stream().anyMatch(pin -> pin.name().equals(name));
    }

    public synchronized void close()
    {
        closed = true;
        readsByUuid.values().forEach(OpenReads.Read::close);
        readsByUuid.clear();
    }

    public FileScan fileScan(FileScanHandle handle)
    {
        return requireNonNull(fileScans.get(handle.token()), "the scan belongs to another transaction");
    }

    private FileScanHandle allFiles(ConnectorSession session, SchemaTableName name, OptionalLong snapshotId, FileFields layout, long rows)
    {
        BaseTable table = table(session, name);
        Supplier<List<FileChange>> files = memoize(() -> snapshotId.isEmpty()
                ? List.of()
                : LiveFile.listAll(table, snapshotId.getAsLong()).stream().<FileChange>map(FileChange.Added::new).collect(toImmutableList()));
        return register(name, "@" + snapshotId.orElse(0), new FileScan(table, layout.fileSchema(), byName(layout), files, rows));
    }

    private FileScanHandle register(SchemaTableName name, String description, FileScan scan)
    {
        long token = newToken();
        fileScans.put(token, scan);
        TableMetadata table = scan.table().operations().current();
        IcebergTableHandle handle = Handles.of(name, table, SnapshotLineage.currentSnapshotId(table), scan.fileSchema());
        if (!StoredFormat.isView(table)) {
            return new FileScanHandle(token, description, handle);
        }
        keepOpen(name, table, OptionalLong.empty());
        return new FileScanHandle(token, description, Handles.ofView(handle, table));
    }

    private FileScanHandle withExtent(FileScanHandle handle, Extent extent)
    {
        TableMetadata table = fileScan(handle).table().operations().current();
        return new FileScanHandle(handle.token(), handle.description(), Handles.pinned(handle.table(), table, extent));
    }

    private String pin(ConnectorSession session, SchemaTableName name, ConnectorTableHandle handle, Size size)
    {
        long token = newToken();
        Pin pin = new Pin(session.getQueryId(), name, handle, size);
        String relation = "%s FOR VERSION AS OF BIGINT '%s'".formatted(Sql.name(catalog.name(), name.getSchemaName(), name.getTableName()), token);
        pins.put(token, pin);
        pinsByRelation.put(relation, pin);
        return relation;
    }

    private FileFields sourceLayout(ConnectorSession session, SchemaTableName name)
    {
        if (catalog.find(session, name).orElse(null) instanceof MaterializedView view) {
            return declaredLayout(view);
        }
        Schema schema = table(session, name).schema();
        return new FileFields(
                schema,
                getTopLevelColumns(schema, typeManager).stream().map(field -> FileColumn.plain(field.getName(), field)).collect(toImmutableList()));
    }

    private FileFields declaredLayout(MaterializedView view)
    {
        return FileFields.visible(view.table().schema(), view.definition().columnTypes(typeManager), List.of(), typeManager);
    }

    private BaseTable table(ConnectorSession session, SchemaTableName name)
    {
        return catalog.table(session, name).orElseThrow(() -> new TableNotFoundException(name));
    }

    // A cancelled query's analysis goes on after its transaction has ended
    private synchronized void keepOpen(SchemaTableName name, TableMetadata view, OptionalLong snapshotId)
    {
        if (!closed) {
            OpenReads.Read read = readsByUuid.computeIfAbsent(
                    view.uuid(),
                    _ -> openReads.open(view).orElseThrow(() -> new MaterializedViewNotFoundException(name)));
            snapshotId.ifPresent(read::keep);
        }
    }

    private static Map<String, ColumnHandle> byName(FileFields layout)
    {
        Map<String, ColumnHandle> columns = new LinkedHashMap<>();
        layout.columns().forEach(column -> columns.putIfAbsent(column.name(), column));
        return columns;
    }

    // Snapshot ids are positive
    private static long newToken()
    {
        return ThreadLocalRandom.current().nextLong(Long.MIN_VALUE + 1, 0);
    }

    public enum Extent
    {
        /**
         * Read as the view's own query would read it.
         */
        WHOLE,
        /**
         * Read only where the keys of a change lead.
         */
        PRUNED,
    }

    /**
     * @param share of the table's rows
     */
    public record Size(Kind kind, long rows, double share)
    {
        public enum Kind
        {
            CHANGE,
            SOURCE,
            STORE,
        }
    }

    private record Pin(String queryId, SchemaTableName name, ConnectorTableHandle handle, Size size) {}
}
