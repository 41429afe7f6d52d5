package io.trino.server.mv.expression;

import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.server.mv.expression.TimeOperation.Attach;
import io.trino.server.mv.expression.TimeOperation.Localize;
import io.trino.server.mv.expression.TimeOperation.Round;
import io.trino.server.mv.expression.TimeOperation.Shift;
import io.trino.server.mv.expression.TimeOperation.ShiftMonths;
import io.trino.server.mv.expression.TimeOperation.Step;
import io.trino.server.mv.expression.TimeOperation.Truncate;

import java.time.LocalDateTime;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Where a value can change as a time moves on. A cut at a time lies between it and the microsecond before.
 *
 * @param grain present if each period of it starts with a cut
 * @param calendar of those periods
 * @param lead how long before a period starts that cut lies, which is less than a second
 * @param spans each may have further cuts anywhere in it
 * @param plainSince before which there can be any cuts, since a zone had odd rules then
 */
record Cuts(Optional<Grain> grain, Zone calendar, long lead, List<Span> spans, long plainSince)
{
    // Adding months keeps the order of the days that every month has, apart from the last of them
    private static final int FIRST_SHARED_DAY = 28;

    static Cuts every(Grain grain, Zone calendar)
    {
        return new Cuts(Optional.of(grain), calendar, 0, List.of(), Zone.ALWAYS);
    }

    static Cuts at(List<Span> spans)
    {
        return new Cuts(Optional.empty(), Zone.UTC, 0, spans, Zone.ALWAYS);
    }

    /**
     * The cuts in the step's operand.
     *
     * @param stored the periods that the cuts are going to be compared with
     * @throws Rejection if those cannot be fine enough
     */
    Cuts through(Step step, StoredPeriod stored)
    {
        Cuts periodic = grain.map(period -> periodsThrough(step, period, stored)).orElse(this);
        return periodic.map(span -> through(step, span));
    }

    /**
     * Where a cut within the span lies in the step's operand. If that is one time, so it is for the rows on either side of it.
     */
    static Span through(Step step, Span span)
    {
        return switch (step) {
            case Shift shift -> new Span(span.low() - shift.most(), span.high() - shift.least());
            case ShiftMonths(long months) -> monthsBefore(span, months);
            case Round(long unit) -> span.map(time -> Times.ceil(time, unit) - unit / 2);
            case Truncate(Grain period) -> span.map(time -> Zone.UTC.ceil(time, period));
            case Attach(Zone zone) -> zone.toLocal(span);
            case Localize(Zone zone) -> zone.toInstants(span);
        };
    }

    Cuts withLead(long micros)
    {
        return new Cuts(grain, calendar, micros, spans, plainSince);
    }

    Cuts map(UnaryOperator<Span> mapping)
    {
        long since = plainSince == Zone.ALWAYS ? plainSince : mapping.apply(Span.at(plainSince)).high();
        return new Cuts(grain, calendar, lead, spans.stream().map(mapping).toList(), since);
    }

    /**
     * The same cuts, or more, as the periods of another calendar. Two zones share hours at most, and only minutes if one is half an hour off.
     */
    Cuts in(Zone other, StoredPeriod stored)
    {
        if (grain.isEmpty() || calendar.equals(other)) {
            return this;
        }
        if (!stored.grain().divides(Grain.HOUR)) {
            throw stored.otherZone();
        }
        long since = Math.max(calendar.alignedSince(stored.grain()), other.alignedSince(stored.grain()));
        boolean sharesHours = Math.max(calendar.alignedSince(Grain.HOUR), other.alignedSince(Grain.HOUR)) <= since;
        return with(grain.get().meet(sharesHours ? Grain.HOUR : stored.grain()), other).notBefore(since, stored);
    }

    Cuts notBefore(long time, StoredPeriod stored)
    {
        if (time == Zone.NEVER) {
            throw stored.oddZone();
        }
        return new Cuts(grain, calendar, lead, spans, Math.max(plainSince, time));
    }

    private Cuts periodsThrough(Step step, Grain period, StoredPeriod stored)
    {
        // A time that the view has rounded into the next period can end up elsewhere than if it is rounded last
        if (lead > 0 && stored.shift() != 0 && jumps(step)) {
            throw stored.shifted(Optional.empty());
        }
        return switch (step) {
            case Shift shift -> shift.multiple() == 0 ? this : in(Zone.UTC, stored).shifted(shift.multiple(), stored);
            case ShiftMonths(long months) -> in(Zone.UTC, stored).shiftedByMonths(months);
            case Round(long unit) -> withLead(lead / unit * unit + unit / 2);
            case Truncate(Grain inner) -> in(Zone.UTC, stored).truncated(inner);
            case Attach(Zone zone) when !zone.equals(Zone.UTC) -> {
                Cuts zoned = in(zone, stored).notBefore(zone.plainSince(stored.grain()), stored);
                yield zoned.with(zoned.grain().orElse(period), Zone.UTC);
            }
            case Localize(Zone zone) when !zone.equals(Zone.UTC) -> {
                Cuts local = in(Zone.UTC, stored);
                Cuts zoned = local.with(local.grain().orElse(period), zone);
                // Where clocks go back at midnight, a time can round into the next day an hour before its own day ends
                boolean roundsIntoDays = lead > 0 && !period.divides(Grain.HOUR) && zone.equals(stored.zone());
                yield roundsIntoDays ? zoned.notBefore(zone.reachesMidnightOnceSince(), stored) : zoned;
            }
            case Attach _, Localize _ -> this;
        };
    }

    private static boolean jumps(Step step)
    {
        return switch (step) {
            case ShiftMonths _ -> true;
            case Attach(Zone zone) -> !zone.isFixed();
            case Localize(Zone zone) -> !zone.isFixed();
            case Shift _, Round _, Truncate _ -> false;
        };
    }

    private Cuts shifted(long multiple, StoredPeriod stored)
    {
        Grain period = grain.orElseThrow();
        Grain kept = Stream.of(Grain.values())
                .filter(finer -> finer.divides(period) && Times.length(finer).filter(length -> multiple % length == 0).isPresent())
                .reduce((_, coarser) -> coarser)
                .orElseThrow(() -> stored.shifted(Optional.empty()));
        if (stored.grain().divides(period) && !stored.grain().divides(kept)) {
            throw stored.shifted(Optional.of(kept));
        }
        return with(kept, calendar);
    }

    // Any of a month's last days can become the last of another, and be rounded out of it
    private Cuts shiftedByMonths(long months)
    {
        Grain period = grain.orElseThrow();
        Grain whole = months % 12 == 0 ? Grain.YEAR : (months % 3 == 0 ? Grain.QUARTER : Grain.MONTH);
        return with(period.meet(lead > 0 ? Grain.DAY : whole), calendar);
    }

    // The start of a period is a whole second, which no rounding moves
    private Cuts truncated(Grain inner)
    {
        return new Cuts(grain.map(period -> inner.divides(period) ? period : inner), calendar, 0, spans, plainSince);
    }

    private Cuts with(Grain newGrain, Zone newCalendar)
    {
        return new Cuts(Optional.of(newGrain), newCalendar, lead, spans, plainSince);
    }

    private static Span monthsBefore(Span span, long months)
    {
        LocalDateTime low = Times.dateTime(span.low());
        LocalDateTime high = Times.dateTime(span.high());
        LocalDateTime from = low.getDayOfMonth() < FIRST_SHARED_DAY ? low : Grain.DAY.floor(low).withDayOfMonth(FIRST_SHARED_DAY);
        LocalDateTime to = high.getDayOfMonth() < FIRST_SHARED_DAY ? high : Grain.MONTH.next(high);
        return new Span(Times.micros(from.minusMonths(months)), Times.micros(to.minusMonths(months)));
    }
}
