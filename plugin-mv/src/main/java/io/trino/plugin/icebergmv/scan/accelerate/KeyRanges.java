package io.trino.plugin.icebergmv.scan.accelerate;

import io.trino.spi.block.Block;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.SortedRangeSet;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.BigintType;
import io.trino.spi.type.DateType;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.IntegerType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.Type;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

import static com.google.common.collect.Comparators.greatest;
import static java.util.Comparator.comparingDouble;

/**
 * Prunes by the keys of a change, which often lie close together: the oldest rows go, and new ones come.
 */
public final class KeyRanges
{
    // Iceberg prunes no file by a longer list of values
    public static final int MAX_RANGES_FOR_FILES = 200;

    private KeyRanges() {}

    /**
     * Keeps the widest gaps between the keys open. Trino would make one range of them all.
     *
     * @return a predicate that allows at least the same values
     */
    public static <T> TupleDomain<T> simplify(TupleDomain<T> predicate, int maxRanges)
    {
        return predicate.transformDomains((_, domain) -> simplify(domain, maxRanges));
    }

    public static Domain simplify(Domain domain, int maxRanges)
    {
        return hasDistances(domain) && domain.getValues().getRanges().getRangeCount() > maxRanges
                ? withWidestGaps(domain, maxRanges - 1)
                : domain.simplify(maxRanges);
    }

    // Whether values are longs that sort as the values do
    static boolean hasDistances(Domain domain)
    {
        return switch (domain.getType()) {
            case BigintType _, IntegerType _, DateType _, DecimalType _, TimestampType _ -> domain.getType().getJavaType() == long.class;
            default -> false;
        };
    }

    // Reads the bounds in place: making an object of each of many thousand ranges would take longer than some scans
    private static Domain withWidestGaps(Domain domain, int gapCount)
    {
        Type type = domain.getType();
        // The low and the high bound of each range in turn, and NULL for none
        Block bounds = ((SortedRangeSet) domain.getValues()).getSortedRanges();
        List<Integer> starts = IntStream.range(1, bounds.getPositionCount() / 2).mapToObj(range -> 2 * range)
                .collect(greatest(gapCount, comparingDouble(low -> (double) type.getLong(bounds, low) - type.getLong(bounds, low - 1))));
        List<Range> merged = new ArrayList<>();
        int first = 0;
        for (int start : starts.stream().sorted().toList()) {
            merged.add(span(type, bounds, first, start - 1));
            first = start;
        }
        merged.add(span(type, bounds, first, bounds.getPositionCount() - 1));
        return Domain.create(ValueSet.copyOfRanges(type, merged), domain.isNullAllowed());
    }

    private static Range span(Type type, Block bounds, int low, int high)
    {
        Range from = bounds.isNull(low) ? Range.all(type) : Range.greaterThanOrEqual(type, type.getLong(bounds, low));
        return bounds.isNull(high) ? from : from.intersect(Range.lessThanOrEqual(type, type.getLong(bounds, high))).orElseThrow();
    }
}
