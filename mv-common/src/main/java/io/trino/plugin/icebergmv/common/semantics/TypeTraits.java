package io.trino.plugin.icebergmv.common.semantics;

import io.trino.spi.type.ArrayType;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimeWithTimeZoneType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;

import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.common.semantics.BuiltinFunctions.words;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DecimalType.createDecimalType;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.spi.type.SmallintType.SMALLINT;
import static io.trino.spi.type.TinyintType.TINYINT;
import static java.util.Locale.ENGLISH;

/**
 * What is known of types.
 */
public final class TypeTraits
{
    /**
     * Leaves a sum of decimals room for ten billion of the greatest values.
     */
    public static final int NARROW_DECIMAL_DIGITS = 28;

    private static final Set<String> EQUAL_MEANS_IDENTICAL = Set.of(
            "bigint", "boolean", "char", "date", "decimal", "integer", "interval day to second", "interval year to month", "ipaddress", "json",
            "number", "smallint", "time", "timestamp", "tinyint", "unknown", "uuid", "varbinary", "varchar");

    private static final Set<String> SKETCHES = words("hyperloglog p4hyperloglog qdigest setdigest tdigest");

    private static final Set<String> OTHERS = words("""
            array bingtile codepoints color double function geometry joniregexp json2016 jsonpath kdbtree likepattern map objectid
            re2jregexp real row sphericalgeography sqljsonpath variant""");

    // These have a null value of their own, which a cast may give for NULL
    private static final Set<String> WITH_OWN_NULL = words("json variant");

    private static final Map<Type, DecimalType> INTEGERS = Map.of(
            TINYINT, createDecimalType(3),
            SMALLINT, createDecimalType(5),
            INTEGER, createDecimalType(10),
            BIGINT, createDecimalType(19));

    private TypeTraits() {}

    /**
     * Whether Trino ships the type and all of its parts.
     */
    public static boolean isKnown(Type type)
    {
        return withParts(type).allMatch(part -> {
            String name = nameOf(part);
            return EQUAL_MEANS_IDENTICAL.contains(name) || SKETCHES.contains(name) || OTHERS.contains(name) || isZoned(part);
        });
    }

    /**
     * Whether no expression can tell two equal values apart. One can for 0.0 and -0.0, for one instant in two zones,
     * for maps with their entries in another order, and for the variants 1 and 1.00.
     */
    public static boolean equalMeansIdentical(Type type)
    {
        if (type instanceof ArrayType || type instanceof RowType) {
            return type.getTypeParameters().stream().allMatch(TypeTraits::equalMeansIdentical);
        }
        return EQUAL_MEANS_IDENTICAL.contains(nameOf(type));
    }

    /**
     * Whether two values that are not NULL are in one group exactly if they are equal. A NaN is not, nor is a value with a NULL inside.
     */
    public static boolean groupsAsItCompares(Type type)
    {
        return equalMeansIdentical(type) && !hasParts(type) && !nameOf(type).equals("number");
    }

    /**
     * Whether the function of this name shows the bits of a NaN. Nothing else tells one NaN from another, and files do not keep them.
     */
    public static boolean revealsNaN(String function)
    {
        return function.equals("to_ieee754_32");
    }

    /**
     * Comparing such values can fail, or be NULL, for a NULL inside them.
     */
    public static boolean hasParts(Type type)
    {
        return !type.getTypeParameters().isEmpty();
    }

    /**
     * The type itself, and the types inside it at any depth.
     */
    public static Stream<Type> withParts(Type type)
    {
        return Stream.concat(Stream.of(type), type.getTypeParameters().stream().flatMap(TypeTraits::withParts));
    }

    public static boolean hasOwnNull(Type type)
    {
        return WITH_OWN_NULL.contains(nameOf(type));
    }

    public static boolean isSketch(Type type)
    {
        return SKETCHES.contains(nameOf(type));
    }

    public static boolean isInteger(Type type)
    {
        return INTEGERS.containsKey(type);
    }

    public static boolean isFloat(Type type)
    {
        return type.equals(DOUBLE) || type.equals(REAL);
    }

    /**
     * Integers and decimals, whose sums are never rounded.
     */
    public static boolean isExactNumber(Type type)
    {
        return asDecimal(type).isPresent();
    }

    /**
     * The narrowest decimal that holds every value of an exact number.
     */
    public static Optional<DecimalType> asDecimal(Type type)
    {
        return type instanceof DecimalType decimal ? Optional.of(decimal) : Optional.ofNullable(INTEGERS.get(type));
    }

    public static boolean isWideDecimal(Type type)
    {
        return type instanceof DecimalType decimal && decimal.getPrecision() > NARROW_DECIMAL_DIGITS;
    }

    public static boolean isZoned(Type type)
    {
        return type instanceof TimestampWithTimeZoneType || type instanceof TimeWithTimeZoneType;
    }

    public static boolean isTimeOfDay(Type type)
    {
        return type instanceof TimeType || type instanceof TimeWithTimeZoneType;
    }

    private static String nameOf(Type type)
    {
        return type.getBaseName().toLowerCase(ENGLISH);
    }
}
