package io.trino.plugin.icebergmv.view;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.base.Predicates;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import com.google.common.hash.Hashing;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.changes.SnapshotSchemas;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorViewDefinition;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types.NestedField;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

/**
 * One relation that a view reads, as a refresh found it.
 *
 * @param uuid of the Iceberg table
 * @param versionId a digest of a logical view, or what decides the rows of a materialized one
 * @param schemaId of the table when {@code fields} were read
 * @param schemaDigest of that schema, since Iceberg gives the id of an expired schema to another. Earlier versions left it out
 * @param nameMappings for each of the {@code fields} that has one, a digest of the names under which files without field ids hold it.
 * Earlier versions left it out
 * @param pinned true if the query names the snapshot by its id, so that later commits do not concern it
 */
public record SourceState(
        @JsonProperty("type") Kind kind,
        @JsonProperty("catalog") String catalog,
        @JsonProperty("namespace") String schema,
        @JsonProperty("name") String table,
        @JsonProperty("uuid") Optional<String> uuid,
        @JsonProperty("snapshot-id") OptionalLong snapshotId,
        @JsonProperty("version-id") Optional<String> versionId,
        @JsonProperty("schema-id") OptionalInt schemaId,
        @JsonProperty("schema-digest") Optional<String> schemaDigest,
        @JsonProperty("fields") List<Field> fields,
        @JsonProperty("name-mappings") Optional<Map<String, String>> nameMappings,
        @JsonProperty("pinned") Optional<Boolean> pinned)
{
    public SourceState
    {
        requireNonNull(kind, "kind is null");
        requireNonNull(catalog, "catalog is null");
        requireNonNull(schema, "schema is null");
        requireNonNull(table, "table is null");
        fields = ImmutableList.copyOf(fields);
    }

    public static SourceState ofTable(CatalogSchemaTableName name, TableMetadata table, Set<String> columns)
    {
        List<Field> fields = table.schema().columns().stream()
                .filter(column -> columns.contains(column.name().toLowerCase(ENGLISH)))
                .map(Field::of)
                .collect(toImmutableList());
        return new SourceState(
                Kind.TABLE,
                name.getCatalogName(),
                name.getSchemaTableName().getSchemaName(),
                name.getSchemaTableName().getTableName(),
                Optional.of(uuidOf(table)),
                SnapshotLineage.currentSnapshotId(table),
                Optional.empty(),
                OptionalInt.of(table.currentSchemaId()),
                Optional.of(ColumnMeaning.digest(table.schema())),
                fields,
                Optional.of(ColumnMeaning.nameMappings(table, fields)),
                Optional.empty());
    }

    /**
     * Empty unless the table still has all of the snapshot's columns: a query reads it under those, and a refresh under the present ones.
     */
    public static Optional<SourceState> ofPinnedTable(CatalogSchemaTableName name, TableMetadata table, Set<String> columns, long snapshotId)
    {
        List<Field> present = Lists.transform(table.schema().columns(), Field::of);
        return Optional.ofNullable(table.snapshot(snapshotId))
                .map(Snapshot::schemaId)
                .map(table.schemasById()::get)
                .filter(schema -> Set.copyOf(present).containsAll(Lists.transform(schema.columns(), Field::of)))
                .map(_ -> ofTable(name, table, columns).with(OptionalLong.of(snapshotId), Optional.of(true)));
    }

    public static SourceState ofStoredView(CatalogSchemaTableName name, MaterializedView view)
    {
        return of(Kind.STORED_VIEW, name, Optional.of(view.table().uuid()), view.refreshedSnapshotId(), Optional.of(versionOf(view)));
    }

    public static SourceState ofInlinedView(CatalogSchemaTableName name, MaterializedView view)
    {
        return of(Kind.INLINED_VIEW, name, Optional.of(view.table().uuid()), OptionalLong.empty(), Optional.of(versionOf(view)));
    }

    public static SourceState ofLogicalView(CatalogSchemaTableName name, ConnectorViewDefinition view)
    {
        return of(Kind.LOGICAL_VIEW, name, Optional.empty(), OptionalLong.empty(), Optional.of(digest(view)));
    }

    public static SourceState untracked(CatalogSchemaTableName name)
    {
        return of(Kind.UNTRACKED, name, Optional.empty(), OptionalLong.empty(), Optional.empty());
    }

    private static SourceState of(Kind kind, CatalogSchemaTableName name, Optional<String> uuid, OptionalLong snapshotId, Optional<String> versionId)
    {
        SchemaTableName table = name.getSchemaTableName();
        return new SourceState(
                kind,
                name.getCatalogName(),
                table.getSchemaName(),
                table.getTableName(),
                uuid,
                snapshotId,
                versionId,
                OptionalInt.empty(),
                Optional.empty(),
                List.of(),
                Optional.empty(),
                Optional.empty());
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
        return new SchemaTableName(schema, table);
    }

    public CatalogSchemaTableName qualifiedName()
    {
        return new CatalogSchemaTableName(catalog, schema, table);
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
        return with(newSnapshotId, pinned);
    }

    private SourceState with(OptionalLong newSnapshotId, Optional<Boolean> newPinned)
    {
        return new SourceState(kind, catalog, schema, table, uuid, newSnapshotId, versionId, schemaId, schemaDigest, fields, nameMappings, newPinned);
    }

    public boolean hasPinnedSnapshot()
    {
        return pinned.orElse(false);
    }

    /**
     * False for another table that has taken the name.
     */
    public boolean hasUuidOf(TableMetadata now)
    {
        return uuid.equals(Optional.of(uuidOf(now)));
    }

    // A table of format 1 need not have one
    private static String uuidOf(TableMetadata table)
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
        return hasColumnsOf(now) && remappedColumn(now).isEmpty();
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
        return remappedColumn(now).or(() -> hasColumnsOf(now) ? Optional.empty() : SnapshotSchemas.changedDeleteKey(now, snapshotId));
    }

    private boolean hasColumnsOf(TableMetadata now)
    {
        return schemaDigest.map(digest -> digest.equals(ColumnMeaning.digest(now.schema())))
                .orElseGet(() -> schemaId.equals(OptionalInt.of(now.currentSchemaId())) && changedColumn(now.schema()).isEmpty());
    }

    private Optional<String> remappedColumn(TableMetadata now)
    {
        return nameMappings.flatMap(before -> {
            Map<String, String> after = ColumnMeaning.nameMappings(now, fields);
            return fields.stream().map(Field::name).filter(name -> !Objects.equals(before.get(name), after.get(name))).findFirst();
        });
    }

    public Optional<String> changedColumn(Schema now)
    {
        return changedColumn(Lists.transform(now.columns(), Field::of));
    }

    /**
     * A column that was read and is now gone, or is another column, type or default under the same name, or has moved past another:
     * column aliases and {@code *} take columns by position.
     */
    public Optional<String> changedColumn(List<Field> now)
    {
        List<Field> kept = now.stream().filter(ImmutableSet.copyOf(fields)::contains).collect(toImmutableList());
        return fields.stream().filter(Predicates.not(ImmutableSet.copyOf(kept)::contains)).findFirst()
                .or(() -> IntStream.range(0, kept.size()).filter(index -> !kept.get(index).equals(fields.get(index))).mapToObj(fields::get).findFirst())
                .map(Field::name);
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

    /**
     * @param type with the ids of nested fields, and the values that stand in where a file lacks a field
     */
    public record Field(@JsonProperty("id") int id, @JsonProperty("name") String name, @JsonProperty("type") String type)
    {
        static Field of(NestedField field)
        {
            return new Field(field.fieldId(), field.name().toLowerCase(ENGLISH), ColumnMeaning.describe(field));
        }
    }
}
