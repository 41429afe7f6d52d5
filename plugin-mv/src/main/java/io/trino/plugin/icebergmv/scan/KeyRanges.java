package io.trino.plugin.icebergmv.scan;

import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.predicate.ValueSet;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

import static com.google.common.collect.Comparators.greatest;
import static io.trino.spi.type.RealType.REAL;
import static java.util.Comparator.comparingDouble;

/**
 * Shortens the list of a change's keys. Trino would make one range of them all, which prunes nothing
 * when the oldest rows go and new ones come; this keeps the widest gaps open.
 */
final class KeyRanges
{
    private KeyRanges() {}

    /**
     * @return a predicate that allows at least the same values
     */
    static <T> TupleDomain<T> simplify(TupleDomain<T> predicate, int maxRanges)
    {
        return predicate.transformDomains((_, domain) -> hasDistances(domain) && domain.getValues().getRanges().getRangeCount() > maxRanges
                ? withWidestGaps(domain, maxRanges - 1)
                : domain.simplify(maxRanges));
    }

    private static boolean hasDistances(Domain domain)
    {
        return domain.getType().isOrderable() && domain.getType().getJavaType() == long.class && !domain.getType().equals(REAL);
    }

    private static Domain withWidestGaps(Domain domain, int gapCount)
    {
        List<Range> ranges = domain.getValues().getRanges().getOrderedRanges();
        List<Integer> starts = IntStream.range(1, ranges.size()).boxed()
                .collect(greatest(gapCount, comparingDouble(index -> (double) (long) ranges.get(index).getLowBoundedValue() - (long) ranges.get(index - 1).getHighBoundedValue())));
        List<Range> merged = new ArrayList<>();
        int first = 0;
        for (int start : starts.stream().sorted().toList()) {
            merged.add(ranges.get(first).span(ranges.get(start - 1)));
            first = start;
        }
        merged.add(ranges.get(first).span(ranges.getLast()));
        return Domain.create(ValueSet.copyOfRanges(domain.getType(), merged), domain.isNullAllowed());
    }
}
