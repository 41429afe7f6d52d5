package io.trino.plugin.icebergmv.maintain;

import com.google.common.collect.Lists;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.DoubleType;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RealType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimeWithTimeZoneType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isExactNumber;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isFloat;
import static java.util.Collections.frequency;
import static java.util.Locale.ENGLISH;

/**
 * Turns a value of the type that a query gives today into the type that its view declares. A value that would be rounded or cut fails the statement.
 * The fields of a row are paired by name, as columns are, and new ones are left out.
 *
 * @param failure the message for a value that does not fit
 */
record ColumnFit(String failure)
{
    /**
     * Whether a plain cast of the declared value gives the query's value back.
     */
    static boolean castsBack(Type from, Type to)
    {
        if (from instanceof RowType source && to instanceof RowType target && !names(source).equals(names(target))) {
            return false;
        }
        List<Type> parts = from.getTypeParameters();
        return parts.size() == to.getTypeParameters().size() &&
                IntStream.range(0, parts.size()).allMatch(index -> castsBack(parts.get(index), to.getTypeParameters().get(index)));
    }

    /**
     * Empty if the types are of different kinds.
     */
    Optional<String> sql(String value, Type from, Type to)
    {
        return sql(value, from, to, 0);
    }

    private Optional<String> sql(String value, Type from, Type to, int depth)
    {
        if (from.equals(to)) {
            return Optional.of(value);
        }
        String part = "part" + depth;
        if (from instanceof ArrayType source && to instanceof ArrayType target) {
            return sql(part, source.getElementType(), target.getElementType(), depth + 1)
                    .map(element -> "transform(%s, %s -> %s)".formatted(value, part, element));
        }
        if (from instanceof MapType source && to instanceof MapType target) {
            return sql(part, source.getKeyType(), target.getKeyType(), depth + 1)
                    .map(key -> "transform_keys(%s, (%s, unused%s) -> %s)".formatted(value, part, depth, key))
                    .flatMap(map -> sql(part, source.getValueType(), target.getValueType(), depth + 1)
                            .map(entry -> "transform_values(%s, (unused%s, %s) -> %s)".formatted(map, depth, part, entry)));
        }
        if (from instanceof RowType source && to instanceof RowType target) {
            return row(value, source, target, depth);
        }
        if (!areOfOneKind(from, to)) {
            return Optional.empty();
        }
        String cast = cast(value, to);
        String fail = cast("fail(%s)".formatted(Sql.literal(failure)), to);
        return Optional.of("IF(%s IS NOT DISTINCT FROM %s, %s, %s)".formatted(cast(cast, from), value, cast, fail));
    }

    private Optional<String> row(String value, RowType from, RowType to, int depth)
    {
        List<Optional<String>> names = names(from);
        List<Optional<String>> declaredNames = names(to);
        List<String> fields = new ArrayList<>();
        for (int index = 0; index < declaredNames.size(); index++) {
            Optional<String> name = declaredNames.get(index);
            int position = names.equals(declaredNames) ? index : (name.isPresent() && frequency(names, name) == 1 ? names.indexOf(name) : -1);
            Optional<String> field = position < 0
                    ? Optional.empty()
                    : sql("%s[%s]".formatted(value, position + 1), from.getFields().get(position).getType(), to.getFields().get(index).getType(), depth);
            if (field.isEmpty()) {
                return Optional.empty();
            }
            fields.add(field.get());
        }
        return Optional.of("IF(%s IS NOT NULL, %s)".formatted(value, cast("ROW(%s)".formatted(String.join(", ", fields)), to)));
    }

    // Within a kind, a value that comes back from a cast there and back has lost nothing
    private static boolean areOfOneKind(Type from, Type to)
    {
        return switch (to) {
            case RealType _, DoubleType _ -> isFloat(from);
            case VarcharType _, TimeType _, TimeWithTimeZoneType _, TimestampType _, TimestampWithTimeZoneType _ -> from.getBaseName().equals(to.getBaseName());
            default -> isExactNumber(from) && isExactNumber(to);
        };
    }

    private static String cast(String value, Type type)
    {
        return "CAST(%s AS %s)".formatted(value, type.getTypeId().getId());
    }

    private static List<Optional<String>> names(RowType row)
    {
        return Lists.transform(row.getFields(), field -> field.getName().map(name -> name.toLowerCase(ENGLISH)));
    }
}
