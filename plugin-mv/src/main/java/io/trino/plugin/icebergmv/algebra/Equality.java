package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.DoubleType;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RealType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.TimeWithTimeZoneType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Optional;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.equalMeansIdentical;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isFloat;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isZoned;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * The ways to compare values beyond SQL's {@code =}, which never matches NULL or NaN, and matches 0.0 with -0.0,
 * one instant in two time zones, and maps whose entries come in different orders.
 */
public final class Equality
{
    private static final String HASH = "\"$operator$hash_code\"(?)";
    private static final int MAX_HASHED_APART = 8;

    private Equality() {}

    /**
     * Whether rows can be grouped and matched by values of this type.
     */
    public static boolean isMatchable(Type type)
    {
        // Equal values of any other type, such as variants, may differ in ways that no residue reveals
        if (type instanceof ArrayType || type instanceof MapType || type instanceof RowType) {
            return type.getTypeParameters().stream().allMatch(Equality::isMatchable);
        }
        return equalMeansIdentical(type) || isFloat(type) || isZoned(type);
    }

    /**
     * A value's residue tells it from a different value that is equal to it: the sign of a zero, say, or a time zone.
     * Present if its type has such values and is matchable.
     */
    public static Optional<Scalar> residue(Scalar value)
    {
        return residue(value, 0);
    }

    /**
     * The values with their residues: two rows are the same when these are not distinct.
     */
    public static List<Scalar> identity(List<? extends Scalar> values)
    {
        return Relation.concat(values, values.stream().flatMap(value -> residue(value).stream()).toList());
    }

    public static Scalar notDistinct(Scalar left, Scalar right)
    {
        return sql(BOOLEAN, "(? IS NOT DISTINCT FROM ?)", left, right);
    }

    /**
     * Alike for values that are not distinct, and never NULL.
     */
    public static Scalar hash(List<? extends Scalar> values)
    {
        // Building a row costs more than hashing its fields, but many fields would nest too deep
        List<? extends Scalar> parts = values.size() > MAX_HASHED_APART ? ImmutableList.of(Scalars.row(values)) : values;
        return parts.stream()
                .map(part -> sql(BIGINT, "coalesce(" + HASH + ", 1)", part))
                .reduce((earlier, next) -> sql(BIGINT, "bitwise_xor(" + HASH + ", ?)", earlier, next))
                .orElseThrow();
    }

    /**
     * The hash of a row with this one field. Views store it, so a change to it needs a new state layout.
     */
    public static Scalar storedHash(Scalar value)
    {
        return sql(BIGINT, HASH, Scalars.row(ImmutableList.of(value)));
    }

    private static Optional<Scalar> residue(Scalar value, int depth)
    {
        return switch (value.type()) {
            case DoubleType _, RealType _ -> Optional.of(sql(BOOLEAN, "(1e0 / ? < 0)", value));
            case TimestampWithTimeZoneType _ -> Optional.of(sql(VARCHAR, "timezone(?)", value));
            case TimeWithTimeZoneType _ -> Optional.of(cast(value, VARCHAR));
            case ArrayType array -> residue(variable("e", depth, array.getElementType()), depth + 1)
                    .map(element -> sql(new ArrayType(element.type()), "transform(?, ? -> ?)", value, variable("e", depth, array.getElementType()), element));
            case MapType map -> {
                Scalar keys = sql(new ArrayType(map.getKeyType()), "map_keys(?)", value);
                Scalar values = sql(new ArrayType(map.getValueType()), "map_values(?)", value);
                yield Optional.of(Scalars.row(Relation.concat(ImmutableList.of(keys), residues(ImmutableList.of(keys, values), depth).stream().toList())));
            }
            case RowType _ -> residues(Scalars.fieldsOf(value), depth);
            default -> Optional.empty();
        };
    }

    private static Optional<Scalar> residues(List<Scalar> parts, int depth)
    {
        List<Scalar> residues = parts.stream().flatMap(part -> residue(part, depth).stream()).collect(toImmutableList());
        return residues.isEmpty() ? Optional.empty() : Optional.of(Scalars.row(residues));
    }

    private static Scalar variable(String name, int depth, Type type)
    {
        return sql(type, name + depth);
    }
}
