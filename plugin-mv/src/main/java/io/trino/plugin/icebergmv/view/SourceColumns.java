package io.trino.plugin.icebergmv.view;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.base.Predicates;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types.NestedField;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Locale.ENGLISH;

/**
 * The columns that a refresh read from a table.
 *
 * @param schemaId of the table when {@code fields} were read
 * @param schemaDigest of that schema, since Iceberg gives the id of an expired schema to another. Format 1 can lack it
 * @param nameMappings for each field that has one, a digest of the names under which files without field ids hold it. Format 1 can lack it
 */
public record SourceColumns(
        @JsonProperty("schema-id") OptionalInt schemaId,
        @JsonProperty("schema-digest") Optional<String> schemaDigest,
        @JsonProperty("fields") List<Field> fields,
        @JsonProperty("name-mappings") Optional<Map<String, String>> nameMappings)
{
    static final SourceColumns NONE = new SourceColumns(OptionalInt.empty(), Optional.empty(), List.of(), Optional.empty());

    public SourceColumns
    {
        fields = ImmutableList.copyOf(fields);
    }

    static SourceColumns of(TableMetadata table, Set<String> names)
    {
        List<Field> fields = table.schema().columns().stream()
                .filter(column -> names.contains(column.name().toLowerCase(ENGLISH)))
                .map(Field::of)
                .collect(toImmutableList());
        return new SourceColumns(
                OptionalInt.of(table.currentSchemaId()),
                Optional.of(ColumnMeaning.digest(table.schema())),
                fields,
                Optional.of(ColumnMeaning.nameMappings(table, fields)));
    }

    boolean areOfPresentSchema(TableMetadata now)
    {
        return schemaDigest.map(digest -> digest.equals(ColumnMeaning.digest(now.schema())))
                .orElseGet(() -> schemaId.equals(OptionalInt.of(now.currentSchemaId())) && changed(Field.allOf(now.schema())).isEmpty());
    }

    /**
     * A column whose name mapping changed.
     */
    Optional<String> remapped(TableMetadata now)
    {
        return nameMappings.flatMap(before -> {
            Map<String, String> after = ColumnMeaning.nameMappings(now, fields);
            return fields.stream().map(Field::name).filter(name -> !Objects.equals(before.get(name), after.get(name))).findFirst();
        });
    }

    /**
     * A column that was read and is now gone, or is another column, type or default under the same name, or has moved past another:
     * column aliases and {@code *} take columns by position.
     */
    public Optional<String> changed(List<Field> now)
    {
        List<Field> kept = now.stream().filter(ImmutableSet.copyOf(fields)::contains).collect(toImmutableList());
        return fields.stream().filter(Predicates.not(ImmutableSet.copyOf(kept)::contains)).findFirst()
                .or(() -> IntStream.range(0, kept.size()).filter(index -> !kept.get(index).equals(fields.get(index))).mapToObj(fields::get).findFirst())
                .map(Field::name);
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

        static List<Field> allOf(Schema schema)
        {
            return Lists.transform(schema.columns(), Field::of);
        }
    }
}
