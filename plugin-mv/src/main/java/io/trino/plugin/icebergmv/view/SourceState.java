package io.trino.plugin.icebergmv.view;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.base.Predicates;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import com.google.common.hash.Hashing;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorViewDefinition;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types.NestedField;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

/**
 * One relation that a view reads, as a refresh found it.
 *
 * @param uuid of the Iceberg table
 * @param versionId a digest of a logical view, or what decides the rows of a materialized one
 * @param schemaId of the table when {@code fields} were read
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
        @JsonProperty("fields") List<Field> fields)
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
        return of(Kind.TABLE, name, Optional.of(table.uuid()), SnapshotLineage.currentSnapshotId(table), Optional.empty(), OptionalInt.of(table.currentSchemaId()), fields);
    }

    public static SourceState ofStoredView(CatalogSchemaTableName name, MaterializedView view)
    {
        return of(Kind.STORED_VIEW, name, Optional.of(view.table().uuid()), view.refreshedSnapshotId(), Optional.of(versionOf(view)), OptionalInt.empty(), List.of());
    }

    public static SourceState ofInlinedView(CatalogSchemaTableName name, MaterializedView view)
    {
        return of(Kind.INLINED_VIEW, name, Optional.of(view.table().uuid()), OptionalLong.empty(), Optional.of(versionOf(view)), OptionalInt.empty(), List.of());
    }

    public static SourceState ofLogicalView(CatalogSchemaTableName name, ConnectorViewDefinition view)
    {
        return of(Kind.LOGICAL_VIEW, name, Optional.empty(), OptionalLong.empty(), Optional.of(digest(view)), OptionalInt.empty(), List.of());
    }

    public static SourceState untracked(CatalogSchemaTableName name)
    {
        return of(Kind.UNTRACKED, name, Optional.empty(), OptionalLong.empty(), Optional.empty(), OptionalInt.empty(), List.of());
    }

    private static SourceState of(Kind kind, CatalogSchemaTableName name, Optional<String> uuid, OptionalLong snapshotId, Optional<String> versionId, OptionalInt schemaId, List<Field> fields)
    {
        SchemaTableName table = name.getSchemaTableName();
        return new SourceState(kind, name.getCatalogName(), table.getSchemaName(), table.getTableName(), uuid, snapshotId, versionId, schemaId, fields);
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
        return new SourceState(kind, catalog, schema, table, uuid, newSnapshotId, versionId, schemaId, fields);
    }

    /**
     * False for another table that has taken the name.
     */
    public boolean hasUuidOf(TableMetadata now)
    {
        return uuid.equals(Optional.ofNullable(now.uuid()));
    }

    public boolean hasSchemaOf(TableMetadata now)
    {
        return schemaId.equals(OptionalInt.of(now.currentSchemaId()));
    }

    public Optional<String> changedColumn(Schema now)
    {
        return changedColumn(Lists.transform(now.columns(), Field::of));
    }

    /**
     * A column that was read and is now gone, or is another column or type under the same name, or has moved past another:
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

    public record Field(@JsonProperty("id") int id, @JsonProperty("name") String name, @JsonProperty("type") String type)
    {
        static Field of(NestedField field)
        {
            return new Field(field.fieldId(), field.name().toLowerCase(ENGLISH), describe(field.type()));
        }

        private static String describe(org.apache.iceberg.types.Type type)
        {
            if (!type.isNestedType()) {
                return type.toString();
            }
            return type.asNestedType().fields().stream()
                    .map(field -> field.fieldId() + ":" + field.name() + ":" + describe(field.type()))
                    .collect(joining(",", "<", ">"));
        }
    }
}
