package io.trino.server.mv.expression;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.plugin.icebergmv.common.semantics.ZonedTruncation;
import io.trino.spi.type.DateType;
import io.trino.spi.type.TimeZoneKey;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Expression;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Expressions.text;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static io.trino.spi.type.TimestampType.TIMESTAMP_MILLIS;
import static io.trino.spi.type.TimestampWithTimeZoneType.TIMESTAMP_TZ_MILLIS;

/**
 * The period, of one grain, in which a time lies.
 */
record Period(Expression time, Grain grain, Zone zone)
{
    private static final Map<String, Grain> ISO_FORMATS = Map.of(
            "date_format %Y-%m-%d", Grain.DAY,
            "date_format %Y-%m", Grain.MONTH,
            "format_datetime yyyy-MM-dd", Grain.DAY,
            "format_datetime yyyy-MM", Grain.MONTH);

    /**
     * The periods whose start the expression gives, as a timestamp or as a date.
     */
    static List<Period> startedBy(Expression expression, TimeZoneKey session)
    {
        // The start of a period is a whole second, which any precision holds
        if (expression instanceof Cast(Expression start, TimestampType _, _)) {
            return startedBy(start, session).stream().filter(period -> !Times.isZoned(start.type()) || period.zone().isFixed()).toList();
        }
        return truncation(expression, session).map(period -> period.withInnerPeriods(session)).orElse(List.of());
    }

    /**
     * The years whose number the expression gives.
     */
    static List<Period> numberedYears(Expression expression, TimeZoneKey session)
    {
        if (!builtinName(expression).equals("year")) {
            return List.of();
        }
        return of(expression.children().getFirst(), Grain.YEAR, session).map(year -> year.withInnerPeriods(session)).orElse(List.of());
    }

    /**
     * The day or month that the expression gives as ISO text. It is that of the time as rounded to milliseconds.
     */
    static Optional<Period> formattedBy(Planning planning, Expression expression)
    {
        if (!(expression instanceof Call call) || call.arguments().size() != 2) {
            return Optional.empty();
        }
        Expression time = call.arguments().getFirst();
        Type millis = Times.isZoned(time.type()) ? TIMESTAMP_TZ_MILLIS : TIMESTAMP_MILLIS;
        boolean rounds = Times.step(time.type()) < Times.step(millis);
        return text(call.arguments().getLast())
                .map(pattern -> ISO_FORMATS.get(builtinName(call) + " " + pattern))
                .filter(_ -> Times.isCountable(time.type()))
                .flatMap(grain -> of(rounds ? planning.cast(time, millis) : time, grain, planning.session().getTimeZoneKey()));
    }

    // Where zones differ between rows, one stored instant stands for periods of several calendars
    static boolean hasOneCalendar(Expression time)
    {
        return Zone.of(time, UTC_KEY).isPresent();
    }

    /**
     * Whether {@code date_trunc} has always given a time within the period.
     */
    boolean isRegular()
    {
        return zone.isFixed() || ZonedTruncation.isRegular(zone.key().getZoneId(), grain);
    }

    private List<Period> withInnerPeriods(TimeZoneKey session)
    {
        ImmutableList.Builder<Period> periods = ImmutableList.<Period>builder().add(this);
        for (Period inner : startedBy(time, session)) {
            if (isRegular() && inner.isRegular() && (inner.grain.divides(grain) || grain.divides(inner.grain))) {
                periods.add(inner.grain.divides(grain) ? new Period(inner.time, grain, inner.zone) : inner);
            }
        }
        return periods.build();
    }

    private static Optional<Period> truncation(Expression expression, TimeZoneKey session)
    {
        if (expression instanceof Cast(Expression time, DateType _, _)) {
            return of(time, Grain.DAY, session);
        }
        if (!builtinName(expression).equals("date_trunc")) {
            return Optional.empty();
        }
        return text(expression.children().getFirst()).flatMap(Grain::named).flatMap(grain -> of(expression.children().getLast(), grain, session));
    }

    private static Optional<Period> of(Expression time, Grain grain, TimeZoneKey session)
    {
        return Zone.of(time, session).map(zone -> new Period(time, grain, zone));
    }
}
