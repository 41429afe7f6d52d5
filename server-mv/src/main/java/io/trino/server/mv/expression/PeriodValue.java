package io.trino.server.mv.expression;

import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.Range;
import io.trino.spi.predicate.ValueSet;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Expression;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;

import static com.google.common.collect.Range.closedOpen;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.ROUNDED_TIME;
import static io.trino.spi.predicate.Range.lessThan;
import static io.trino.spi.predicate.Range.range;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_SECOND;
import static java.util.Objects.requireNonNull;

/**
 * An expression of a time, computed from the stored period that the time lies in. That is right in each period that has no cut within it.
 */
public final class PeriodValue
{
    // Each is a term of two predicates
    private static final int MAX_RANGES = 100;
    private static final int MAX_PERIODS = 100_000;

    private final Expression meaning;
    private final Expression value;
    private final StoredPeriod period;
    private final List<Cuts> cuts;

    /**
     * Whole periods. The stored rows of both kinds must be left out, since the query's filter may be computed wrongly for them.
     *
     * @param wanted those that can hold rows of the query
     */
    public record Exceptions(Domain wanted, Domain all)
    {
        public Exceptions union(Exceptions other)
        {
            return new Exceptions(wanted.union(other.wanted), all.union(other.all));
        }
    }

    /**
     * @param cuts in the period's time and calendar
     */
    PeriodValue(Expression meaning, Expression value, StoredPeriod period, List<Cuts> cuts)
    {
        this.meaning = meaning;
        this.value = value;
        this.period = period;
        this.cuts = List.copyOf(cuts);
    }

    /**
     * Over the columns of leaves.
     */
    public Expression meaning()
    {
        return meaning;
    }

    /**
     * Over the stored row.
     */
    public Expression value()
    {
        return value;
    }

    /**
     * The time, over the columns of leaves.
     */
    public Expression time()
    {
        return period.time();
    }

    /**
     * A time in the same period, over the stored row.
     */
    public Expression sample()
    {
        return period.sample();
    }

    Grain grain()
    {
        return period.grain();
    }

    boolean isAlwaysRight()
    {
        return cuts.stream().allMatch(cut -> cut.plainSince() == Zone.ALWAYS && cut.lead() == 0 && cut.spans().stream().noneMatch(this::splitsPeriod));
    }

    /**
     * The whole periods in which the value may be wrong.
     *
     * @param wanted the times that the query can want
     * @param lateTimes throws a {@link Rejection} if nothing is known of them
     * @throws Rejection if they cannot be told, or are too many
     */
    public Exceptions exceptions(Domain wanted, Supplier<LateTimes> lateTimes)
    {
        RangeSet<Long> periods = TreeRangeSet.create();
        for (Cuts cut : cuts) {
            if (cut.plainSince() != Zone.ALWAYS) {
                periods.add(com.google.common.collect.Range.lessThan(period.ceil(cut.plainSince())));
            }
            if (cut.lead() > 0) {
                addRoundedOver(periods, cut, lateTimes.get());
            }
            cut.spans().stream()
                    .filter(span -> splitsPeriod(span) && !isPastLastRow(span, lateTimes))
                    .forEach(span -> periods.add(closedOpen(period.floor(span.low()), period.ceil(span.high()))));
        }

        Type type = time().type();
        List<Range> ranges = new ArrayList<>();
        for (com.google.common.collect.Range<Long> times : periods.asRanges()) {
            Object end = requireNonNull(Times.write(type, times.upperEndpoint()).value());
            if (!times.hasLowerBound()) {
                ranges.add(lessThan(type, end));
            }
            else if (Times.ceil(times.lowerEndpoint(), Times.step(type)) < times.upperEndpoint()) {
                ranges.add(range(type, requireNonNull(Times.write(type, times.lowerEndpoint()).value()), true, end, false));
            }
        }
        Predicate<Range> isWanted = times -> wanted.getValues().overlaps(ValueSet.ofRanges(times));
        List<Range> reread = ranges.stream().filter(isWanted).toList();
        if (reread.size() > MAX_RANGES) {
            throw cuts.stream().anyMatch(cut -> cut.lead() > 0) ? lateTimes.get().unproved().orElseGet(this::tooMany) : tooMany();
        }
        return new Exceptions(domainOf(reread), domainOf(bridged(ranges, isWanted)));
    }

    // Neighbors with no wanted time in or between them become one range
    private static List<Range> bridged(List<Range> ranges, Predicate<Range> isWanted)
    {
        List<Range> bridged = new ArrayList<>();
        for (Range next : ranges) {
            boolean joins = !bridged.isEmpty() && !isWanted.test(bridged.getLast().span(next));
            bridged.add(joins ? bridged.removeLast().span(next) : next);
        }
        return bridged;
    }

    private Domain domainOf(List<Range> ranges)
    {
        return Domain.create(ValueSet.copyOfRanges(time().type(), ranges), false);
    }

    private boolean splitsPeriod(Span span)
    {
        return period.floor(span.low()) < period.ceil(span.high());
    }

    // As a bound of 23:59:59 is on most days
    private boolean isPastLastRow(Span span, Supplier<LateTimes> lateTimes)
    {
        long end = period.ceil(span.high());
        if (end - span.low() > MICROSECONDS_PER_SECOND || !hasLateTimes()) {
            return false;
        }
        try {
            return lateTimes.get().spans().stream().noneMatch(late -> late.high() >= span.low() && late.low() < end);
        }
        catch (Rejection _) {
            return false;
        }
    }

    /**
     * Whether each period is known to end with the last second of a minute in UTC, which is where a refresh looks for late times.
     */
    private boolean hasLateTimes()
    {
        long since = period.zone().alignedSince(Grain.MINUTE);
        return period.shift() == 0 && period.grain() != Grain.SECOND && cuts.stream().anyMatch(cut -> cut.plainSince() >= since);
    }

    private void addRoundedOver(RangeSet<Long> periods, Cuts cut, LateTimes lateTimes)
    {
        Grain grain = cut.grain().orElseThrow();
        if (!hasLateTimes() || cut.lead() > MICROSECONDS_PER_SECOND) {
            throw ROUNDED_TIME.because("The query rounds %s, and periods that are seconds, or that start within a minute, cannot show where that moves a row"
                    .formatted(period.name()));
        }
        // With no proof, the last stored period in each of the query's is read again
        if (grain == period.grain() && lateTimes.unproved().isPresent()) {
            throw lateTimes.unproved().get();
        }
        int count = 0;
        for (Span late : lateTimes.spans()) {
            // Most of the last second rounds to itself
            if (Times.ceil(late.low() + 1, MICROSECONDS_PER_SECOND) > late.high() + cut.lead()) {
                continue;
            }
            for (long start = period.zone().next(late.low(), grain); start <= late.high() + cut.lead(); start = period.zone().next(start, grain)) {
                periods.add(closedOpen(period.floor(start - 1), start));
                count++;
                if (count > MAX_PERIODS) {
                    throw tooMany();
                }
            }
        }
    }

    private Rejection tooMany()
    {
        return ROUNDED_TIME.because(
                "The query's rounding or bounds of %s split too many of the view's periods. Narrow the query, or truncate the time in place of casting it"
                        .formatted(period.name()));
    }
}
