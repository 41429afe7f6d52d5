package io.trino.plugin.icebergmv.common.semantics;

import io.trino.spi.type.DecimalType;
import io.trino.spi.type.TimeWithTimeZoneType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;

import static io.trino.plugin.icebergmv.common.semantics.Dependency.ANYTHING;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.TIME_ZONE;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.TODAY;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.asDecimal;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isExactNumber;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isFloat;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isInteger;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isTimeOfDay;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isZoned;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * What is known of casts, written or implied.
 */
public final class CastTraits
{
    private CastTraits() {}

    public static Set<Dependency> dependencies(Type from, Type to)
    {
        Set<Dependency> read = EnumSet.noneOf(Dependency.class);
        if (from.equals(to) || from.getBaseName().equals("unknown")) {
            return read;
        }
        if (!TypeTraits.isKnown(from) || !TypeTraits.isKnown(to)) {
            return Set.of(ANYTHING);
        }
        // A JSON value or a variant stands for each part of the result
        List<Type> sources = from.getTypeParameters();
        List<Type> targets = to.getTypeParameters();
        for (int index = 0; index < targets.size(); index++) {
            read.addAll(dependencies(sources.size() == targets.size() ? sources.get(index) : from, targets.get(index)));
        }
        if (isZoned(to) && !isZoned(from)) {
            read.add(TIME_ZONE);
        }
        if (isTimeOfDay(from) && isTimestamp(to)) {
            // Today is the session's
            read.addAll(List.of(TODAY, TIME_ZONE));
        }
        if (to instanceof TimeWithTimeZoneType && !isZoned(from)) {
            read.add(TODAY);
        }
        return read;
    }

    public static boolean canFail(Type from, Type to)
    {
        return !(from.equals(to) ||
                widens(from, to) ||
                (isTimestamp(from) && to.equals(DATE)) ||
                (from instanceof VarcharType && to instanceof VarcharType) ||
                ((isExactNumber(from) || isFloat(from)) && (to.equals(DOUBLE) || to.equals(VARCHAR))));
    }

    /**
     * Whether the cast changes neither a number nor how exactly it adds up.
     */
    public static boolean widens(Type from, Type to)
    {
        // An integer type holds only some of the numbers that have all its digits
        int spare = from instanceof DecimalType && isInteger(to) ? 1 : 0;
        return (from.equals(REAL) && to.equals(DOUBLE)) || asDecimal(from)
                .flatMap(narrow -> asDecimal(to).filter(wide -> wide.getScale() >= narrow.getScale() && wholeDigits(wide) >= wholeDigits(narrow) + spare))
                .isPresent();
    }

    /**
     * Whether equal values that are not identical give equal results.
     */
    public static boolean keepsEquality(Type from, Type to)
    {
        return isFloat(from) && (isFloat(to) || to.equals(BIGINT) || to.equals(INTEGER) || to instanceof DecimalType);
    }

    private static int wholeDigits(DecimalType type)
    {
        return type.getPrecision() - type.getScale();
    }

    private static boolean isTimestamp(Type type)
    {
        return type instanceof TimestampType || type instanceof TimestampWithTimeZoneType;
    }
}
