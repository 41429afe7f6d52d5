package io.trino.plugin.icebergmv.scan.workaround;

import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.Type;

import java.util.List;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isFloat;
import static io.trino.spi.type.RealType.REAL;

/**
 * Iceberg and bloom filters tell the two zeros apart, and Iceberg sorts NaN above infinity. SQL does neither.
 * This restates a predicate so that they choose the files and partitions that SQL means.
 */
public final class FloatRanges
{
    private FloatRanges() {}

    public static <T> TupleDomain<T> restate(TupleDomain<T> predicate)
    {
        return predicate.transformDomains((_, domain) -> restate(domain));
    }

    /**
     * The same values, in ranges that have an upper bound and no bound at zero.
     */
    public static Domain restate(Domain domain)
    {
        if (!isFloat(domain.getType()) || domain.getValues().isAll()) {
            return domain;
        }
        List<Range> ranges = domain.getValues().getRanges().getOrderedRanges().stream()
                .flatMap(range -> fromLow(range).intersect(toHigh(range)).stream())
                .collect(toImmutableList());
        return Domain.create(ValueSet.copyOfRanges(domain.getType(), ranges), domain.isNullAllowed());
    }

    private static Range fromLow(Range range)
    {
        Type type = range.getType();
        if (range.isLowUnbounded()) {
            return Range.all(type);
        }
        Object low = range.getLowBoundedValue();
        if (isZero(low)) {
            return range.isLowInclusive() ? Range.greaterThan(type, nextToZero(type, -1)) : Range.greaterThanOrEqual(type, nextToZero(type, 1));
        }
        return range.isLowInclusive() ? Range.greaterThanOrEqual(type, low) : Range.greaterThan(type, low);
    }

    private static Range toHigh(Range range)
    {
        Type type = range.getType();
        if (range.isHighUnbounded()) {
            return Range.lessThanOrEqual(type, valueOf(type, Double.POSITIVE_INFINITY));
        }
        Object high = range.getHighBoundedValue();
        if (isZero(high)) {
            return range.isHighInclusive() ? Range.lessThan(type, nextToZero(type, 1)) : Range.lessThanOrEqual(type, nextToZero(type, -1));
        }
        return range.isHighInclusive() ? Range.lessThanOrEqual(type, high) : Range.lessThan(type, high);
    }

    private static boolean isZero(Object value)
    {
        return value instanceof Long bits ? Float.intBitsToFloat(bits.intValue()) == 0 : (double) value == 0;
    }

    private static Object nextToZero(Type type, int sign)
    {
        return valueOf(type, sign * (type.equals(REAL) ? Float.MIN_VALUE : Double.MIN_VALUE));
    }

    private static Object valueOf(Type type, double value)
    {
        return type.equals(REAL) ? (Object) (long) Float.floatToRawIntBits((float) value) : (Object) value;
    }
}
