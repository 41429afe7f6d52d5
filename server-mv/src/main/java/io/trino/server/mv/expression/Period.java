package io.trino.server.mv.expression;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.common.semantics.FunctionTraits;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.plugin.icebergmv.common.semantics.ZonedTruncation;
import io.trino.spi.TrinoException;
import io.trino.spi.type.DateType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;

import java.time.ZoneId;
import java.util.List;
import java.util.Optional;

import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Expressions.text;
import static io.trino.spi.type.TimeZoneKey.getTimeZoneKey;
import static io.trino.type.IntervalDayTimeType.INTERVAL_DAY_TIME;
import static java.time.ZoneOffset.UTC;

/**
 * The period, of one grain, in which a time lies.
 */
record Period(Expression time, Grain grain)
{
    /**
     * The periods whose start the expression gives, as a timestamp or as a date.
     */
    static List<Period> startedBy(Expression expression)
    {
        return truncation(expression).map(Period::withInnerPeriods).orElse(List.of());
    }

    /**
     * The years whose number the expression gives.
     */
    static List<Period> numberedYears(Expression expression)
    {
        return builtinName(expression).equals("year") ? deciding(expression).stream().filter(period -> period.grain() == Grain.YEAR).toList() : List.of();
    }

    /**
     * The periods within which the expression does not vary.
     */
    static List<Period> deciding(Expression expression)
    {
        return truncation(expression).or(() -> field(expression)).map(Period::withInnerPeriods).orElse(List.of());
    }

    private List<Period> withInnerPeriods()
    {
        ImmutableList.Builder<Period> periods = ImmutableList.<Period>builder().add(this);
        for (Period inner : startedBy(time)) {
            if (inner.grain.divides(grain)) {
                periods.add(new Period(inner.time, grain));
            }
            else if (grain.divides(inner.grain)) {
                periods.add(inner);
            }
        }
        return periods.build();
    }

    private static Optional<Period> truncation(Expression expression)
    {
        if (expression instanceof Cast(Expression time, DateType _, _)) {
            return zoneOf(time).map(_ -> new Period(time, Grain.DAY));
        }
        if (!builtinName(expression).equals("date_trunc")) {
            return Optional.empty();
        }
        Expression time = expression.children().getLast();
        return text(expression.children().getFirst())
                .flatMap(Grain::named)
                .filter(grain -> zoneOf(time).filter(zone -> ZonedTruncation.isRegular(zone, grain)).isPresent())
                .map(grain -> new Period(time, grain));
    }

    private static Optional<Period> field(Expression expression)
    {
        return FunctionTraits.periodOfField(builtinName(expression))
                .map(grain -> new Period(expression.children().getFirst(), grain))
                .filter(period -> hasOneCalendar(period.time()));
    }

    // Where zones differ between rows, one stored instant stands for periods of several calendars
    static boolean hasOneCalendar(Expression time)
    {
        return zoneOf(time).isPresent();
    }

    /**
     * The zone that the time has on every row. UTC stands for any calendar whose clocks never change.
     */
    private static Optional<ZoneId> zoneOf(Expression time)
    {
        if (Times.hasFixedCalendar(time) || time.type() instanceof TimestampType) {
            return Optional.of(UTC);
        }
        if (!(time.type() instanceof TimestampWithTimeZoneType)) {
            return Optional.empty();
        }
        return switch (builtinName(time)) {
            case "at_timezone", "with_timezone" -> constantZone(time.children().getLast());
            case "date_trunc" -> zoneOf(time.children().getLast());
            default -> Optional.empty();
        };
    }

    private static Optional<ZoneId> constantZone(Expression zone)
    {
        if (zone instanceof Constant && zone.type().equals(INTERVAL_DAY_TIME)) {
            return Optional.of(UTC);
        }
        try {
            return text(zone).filter(name -> !name.isEmpty()).map(name -> getTimeZoneKey(name).getZoneId());
        }
        catch (TrinoException _) {
            // The query fails by itself if it has a row
            return Optional.empty();
        }
    }
}
