package io.trino.plugin.icebergmv.view;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.hash.Hashing;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.changes.SnapshotSchemas;
import io.trino.plugin.icebergmv.view.SourceColumns.Field;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorViewDefinition;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.UNTRACKED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

/**
 * One relation that a view reads, as a refresh found it.
 *
 * @param uuid of the Iceberg table
 * @param versionId a digest of a logical view, or what decides the rows of a materialized one
 * @param pinned whether the query names the snapshot by its id, so that later commits do not concern it
 */
public record SourceState(
        @JsonProperty("type") Kind kind,
        @JsonProperty("name") Name name,
        @JsonProperty("uuid") Optional<String> uuid,
        @JsonProperty("snapshot-id") OptionalLong snapshotId,
        @JsonProperty("pinned") boolean pinned,
        @JsonProperty("version-id") Optional<String> versionId,
        @JsonProperty("columns") SourceColumns columns)
{
    public SourceState
    {
        requireNonNull(kind, "kind is null");
        requireNonNull(name, "name is null");
        requireNonNull(columns, "columns is null");
    }

    public static SourceState ofTable(CatalogSchemaTableName name, TableMetadata table, Set<String> columns)
    {
        return ofTable(name, table, columns, OptionalLong.empty());
    }

    /**
     * Empty unless the table still has all of the snapshot's columns: a query reads it under those, and a refresh under the present ones.
     */
    public static Optional<SourceState> ofPinnedTable(CatalogSchemaTableName name, TableMetadata table, Set<String> columns, long snapshotId)
    {
        return Optional.ofNullable(table.snapshot(snapshotId))
                .map(Snapshot::schemaId)
                .map(table.schemasById()::get)
                .filter(schema -> Set.copyOf(Field.allOf(table.schema())).containsAll(Field.allOf(schema)))
                .map(_ -> ofTable(name, table, columns, OptionalLong.of(snapshotId)));
    }

    public static SourceState ofStoredView(CatalogSchemaTableName name, MaterializedView view)
    {
        return withoutColumns(Kind.STORED_VIEW, name, Optional.of(view.table().uuid()), Optional.of(versionOf(view)))
                .withSnapshotId(view.refreshedSnapshotId());
    }

    public static SourceState ofInlinedView(CatalogSchemaTableName name, MaterializedView view)
    {
        return withoutColumns(Kind.INLINED_VIEW, name, Optional.of(view.table().uuid()), Optional.of(versionOf(view)));
    }

    public static SourceState ofLogicalView(CatalogSchemaTableName name, ConnectorViewDefinition view)
    {
        return withoutColumns(Kind.LOGICAL_VIEW, name, Optional.empty(), Optional.of(digest(view)));
    }

    public static SourceState untracked(CatalogSchemaTableName name)
    {
        return withoutColumns(Kind.UNTRACKED, name, Optional.empty(), Optional.empty());
    }

    private static SourceState ofTable(CatalogSchemaTableName name, TableMetadata table, Set<String> columns, OptionalLong pinnedSnapshotId)
    {
        return new SourceState(
                Kind.TABLE,
                Name.of(name),
                Optional.of(uuidOf(table)),
                pinnedSnapshotId.isPresent() ? pinnedSnapshotId : SnapshotLineage.currentSnapshotId(table),
                pinnedSnapshotId.isPresent(),
                Optional.empty(),
                SourceColumns.of(table, columns));
    }

    private static SourceState withoutColumns(Kind kind, CatalogSchemaTableName name, Optional<String> uuid, Optional<String> versionId)
    {
        return new SourceState(kind, Name.of(name), uuid, OptionalLong.empty(), false, versionId, SourceColumns.NONE);
    }

    // ALTER keeps a view's version id, yet can change which rows it drops
    static String versionOf(MaterializedView view)
    {
        List<String> dropping = view.definition().settings().droppingConditions();
        return view.definition().versionId() + (dropping.isEmpty() ? "" : "/" + Hashing.sha256().hashString(dropping.toString(), UTF_8));
    }

    // Comments are left out: they change no row
    static String digest(ConnectorViewDefinition view)
    {
        List<Object> meaning = List.of(
                view.getOriginalSql(),
                view.getCatalog(),
                view.getSchema(),
                view.getPath(),
                view.getOwner(),
                view.isRunAsInvoker(),
                view.getColumns().stream().map(column -> column.getName() + " " + column.getType()).toList());
        return Hashing.sha256().hashString(meaning.toString(), UTF_8).toString();
    }

    public SchemaTableName tableName()
    {
        return new SchemaTableName(name.schema(), name.table());
    }

    public CatalogSchemaTableName qualifiedName()
    {
        return new CatalogSchemaTableName(name.catalog(), tableName());
    }

    public List<Field> fields()
    {
        return columns.fields();
    }

    /**
     * Whether rows are read from it, at a snapshot.
     */
    public boolean hasSnapshots()
    {
        return kind == Kind.TABLE || kind == Kind.STORED_VIEW;
    }

    public SourceState withSnapshotId(OptionalLong newSnapshotId)
    {
        return new SourceState(kind, name, uuid, newSnapshotId, pinned, versionId, columns);
    }

    /**
     * False for another table that has taken the name.
     */
    public boolean hasUuidOf(TableMetadata now)
    {
        return uuid.equals(Optional.of(uuidOf(now)));
    }

    // A table of format 1 need not have one
    public static String uuidOf(TableMetadata table)
    {
        return requireNonNullElseGet(table.uuid(), () -> UUID.nameUUIDFromBytes(table.location().getBytes(UTF_8)).toString());
    }

    public boolean hasDefinitionOf(MaterializedView now)
    {
        return versionId.equals(Optional.of(versionOf(now)));
    }

    /**
     * Whether the table has the same columns, and reads its files into them in the same way.
     */
    public boolean hasSchemaOf(TableMetadata now)
    {
        return columns.areOfPresentSchema(now) && columns.remapped(now).isEmpty();
    }

    /**
     * A column that was read and has changed, or for which the same files now give other values or rows.
     */
    public Optional<String> changedColumn(TableMetadata now)
    {
        return changedColumn(now.schema()).or(() -> rereadColumn(now));
    }

    /**
     * A column whose change the recorded fields do not show: its name mapping changed, or equality deletes may go by it.
     */
    public Optional<String> rereadColumn(TableMetadata now)
    {
        if (kind != Kind.TABLE) {
            return Optional.empty();
        }
        return columns.remapped(now).or(() -> columns.areOfPresentSchema(now) ? Optional.empty() : SnapshotSchemas.changedDeleteKey(now, snapshotId));
    }

    public Optional<String> changedColumn(Schema now)
    {
        return columns.changed(Field.allOf(now));
    }

    public enum Kind
    {
        @JsonProperty("table")
        TABLE,
        @JsonProperty("view")
        LOGICAL_VIEW,
        @JsonProperty("materialized-view")
        STORED_VIEW,
        @JsonProperty("inlined-materialized-view")
        INLINED_VIEW,
        /**
         * Its changes cannot be seen: a table of another catalog, say.
         */
        @JsonProperty("untracked")
        UNTRACKED,
    }

    public record Name(@JsonProperty("catalog") String catalog, @JsonProperty("schema") String schema, @JsonProperty("table") String table)
    {
        public Name
        {
            requireNonNull(catalog, "catalog is null");
            requireNonNull(schema, "schema is null");
            requireNonNull(table, "table is null");
        }

        static Name of(CatalogSchemaTableName name)
        {
            return new Name(name.getCatalogName(), name.getSchemaTableName().getSchemaName(), name.getSchemaTableName().getTableName());
        }
    }
}
