package io.trino.plugin.icebergmv.view;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.collect.Lists;
import com.google.common.hash.Hashing;
import com.google.common.io.BaseEncoding;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.MappedFields;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.ByteBuffers;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

/**
 * Text for all that decides which values a data file gives for a column. Refresh states hold it, so a change to it makes views stale.
 */
final class ColumnMeaning
{
    // Their fields would pass for those of a list or a map
    private static final Set<List<String>> AMBIGUOUS_STRUCTS = Set.of(List.of("element"), List.of("key", "value"));

    // A freshness check asks once for each view of a table. Weak keys are compared by identity
    private static final LoadingCache<Schema, String> SCHEMA_DIGESTS = buildNonEvictableCache(
            CacheBuilder.newBuilder().weakKeys(),
            CacheLoader.from(schema -> digest(describe(schema.asStruct()))));

    private ColumnMeaning() {}

    static String describe(NestedField field)
    {
        Literal<?> initialDefault = field.initialDefaultLiteral();
        String suffix = initialDefault == null ? "" : "=" + BaseEncoding.base16().encode(ByteBuffers.toByteArray(initialDefault.toByteBuffer()));
        return describe(field.type()) + suffix;
    }

    static String digest(Schema schema)
    {
        return SCHEMA_DIGESTS.getUnchecked(schema);
    }

    static Map<String, String> nameMappings(TableMetadata table, List<SourceColumns.Field> fields)
    {
        String json = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
        if (json == null) {
            return Map.of();
        }
        MappedFields mapping = NameMappingParser.fromJson(json).asMappedFields();
        Map<String, String> digests = new TreeMap<>();
        for (SourceColumns.Field field : fields) {
            Optional.ofNullable(mapping.field(field.id())).ifPresent(mapped -> digests.put(field.name(), digest(describe(mapped))));
        }
        return digests;
    }

    private static String describe(Type type)
    {
        if (!type.isNestedType()) {
            return type.toString();
        }
        List<NestedField> fields = type.asNestedType().fields();
        boolean isAmbiguous = type.isStructType() && AMBIGUOUS_STRUCTS.contains(Lists.transform(fields, NestedField::name));
        return fields.stream()
                .map(field -> field.fieldId() + ":" + field.name() + ":" + describe(field))
                .collect(joining(",", isAmbiguous ? "struct<" : "<", ">"));
    }

    private static String describe(MappedField field)
    {
        List<MappedField> nested = field.nestedMapping() == null ? List.of() : field.nestedMapping().fields();
        return field.id() + ":" + new TreeSet<>(field.names()) + Lists.transform(nested, ColumnMeaning::describe);
    }

    private static String digest(String text)
    {
        return Hashing.murmur3_128().hashString(text, UTF_8).toString();
    }
}
