package io.trino.plugin.icebergmv.scan;

import io.trino.plugin.hive.TransformConnectorPageSource;
import io.trino.spi.block.Block;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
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
import java.util.Map;
import java.util.stream.IntStream;

import static com.google.common.collect.Comparators.greatest;
import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static java.util.Comparator.comparingDouble;

/**
 * Prunes by the keys of a change, which often lie close together: the oldest rows go, and new ones come.
 */
final class KeyRanges
{
    private KeyRanges() {}

    /**
     * Keeps the widest gaps between the keys open. Trino would make one range of them all.
     *
     * @return a predicate that allows at least the same values
     */
    static <T> TupleDomain<T> simplify(TupleDomain<T> predicate, int maxRanges)
    {
        return predicate.transformDomains((_, domain) -> hasDistances(domain) && domain.getValues().getRanges().getRangeCount() > maxRanges
                ? withWidestGaps(domain, maxRanges - 1)
                : domain.simplify(maxRanges));
    }

    /**
     * Empties each page whose range of keys holds none that is wanted, before its other columns are decoded.
     * Trino's own filter gives up on a split whose first pages match.
     */
    static ConnectorPageSource skipPages(ConnectorPageSource source, List<ColumnHandle> columns, TupleDomain<ColumnHandle> keys)
    {
        Map<Integer, Domain> byChannel = keys.getDomains().orElse(Map.of()).entrySet().stream()
                .filter(key -> columns.contains(key.getKey()) && hasDistances(key.getValue()))
                .collect(toImmutableMap(key -> columns.indexOf(key.getKey()), Map.Entry::getValue));
        return byChannel.isEmpty() ? source : TransformConnectorPageSource.create(source, page -> {
            if (!byChannel.entrySet().stream().allMatch(key -> mayOverlap(key.getValue(), page.getBlock(key.getKey())))) {
                page.selectPositions(new int[0], 0, 0);
            }
            return page;
        });
    }

    static boolean mayOverlap(Domain domain, Block values)
    {
        Type type = domain.getType();
        long least = Long.MAX_VALUE;
        long greatest = Long.MIN_VALUE;
        for (int position = 0; position < values.getPositionCount(); position++) {
            if (!values.isNull(position)) {
                long value = type.getLong(values, position);
                least = Math.min(least, value);
                greatest = Math.max(greatest, value);
            }
            else if (domain.isNullAllowed()) {
                return true;
            }
        }
        return least <= greatest && domain.getValues().overlaps(ValueSet.ofRanges(Range.range(type, least, true, greatest, true)));
    }

    // Whether values are longs that sort as the values do
    private static boolean hasDistances(Domain domain)
    {
        return switch (domain.getType()) {
            case BigintType _, IntegerType _, DateType _, DecimalType _, TimestampType _ -> domain.getType().getJavaType() == long.class;
            default -> false;
        };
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
