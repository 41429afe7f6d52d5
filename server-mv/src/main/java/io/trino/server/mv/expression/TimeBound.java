package io.trino.server.mv.expression;

import io.trino.server.mv.expression.TimeOperation.Step;
import io.trino.spi.type.TimeZoneKey;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;

import java.time.LocalDateTime;
import java.util.Optional;

import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.Timestamps.MILLISECONDS_PER_SECOND;

/**
 * The values of a time at which an expression that grows with it reaches a constant, and passes it.
 */
record TimeBound(Expression time, Span from, Span after)
{
    // Up to here, in 2106, doubles tell one microsecond from the next
    private static final double MAX_UNIX_TIME = 1L << 32;

    /**
     * For the innermost time on which the bound is exact. Empty if that is the expression itself.
     */
    static Optional<TimeBound> of(Expression expression, Constant bound, TimeZoneKey session)
    {
        if (builtinName(expression).equals("year") && bound.value() instanceof Long year && Times.isOrdinaryYear(year)) {
            Expression time = expression.children().getFirst();
            return Zone.of(time, session)
                    .map(zone -> new TimeBound(time, zone.toInstants(startOf(year)), zone.toInstants(startOf(year + 1))))
                    .filter(TimeBound::isExact)
                    .map(times -> times.innermost(session));
        }
        return outermost(expression, bound).map(times -> times.innermost(session)).filter(times -> !times.time().equals(expression));
    }

    /**
     * For the expression if it is a time, or for the time whose seconds since 1970 it is.
     */
    static Optional<TimeBound> outermost(Expression expression, Constant bound)
    {
        boolean isUnixTime = builtinName(expression).equals("to_unixtime");
        Expression time = isUnixTime ? expression.children().getFirst() : expression;
        if (!Times.isCountable(time.type())) {
            return Optional.empty();
        }
        long step = Times.step(time.type());
        return (isUnixTime ? readUnixTime(bound) : Times.read(bound))
                .map(value -> new TimeBound(time, Span.at(Times.ceil(value, step)), Span.at(Times.ceil(value + 1, step))));
    }

    // to_unixtime gives the nearest double for a whole millisecond
    private static Optional<Long> readUnixTime(Constant bound)
    {
        if (!(bound.value() instanceof Double seconds) || Math.abs(seconds) >= MAX_UNIX_TIME) {
            return Optional.empty();
        }
        long millis = Math.round(seconds * MILLISECONDS_PER_SECOND);
        return Optional.of(millis * MICROSECONDS_PER_MILLISECOND).filter(_ -> (double) millis / MILLISECONDS_PER_SECOND == seconds);
    }

    private static Span startOf(long year)
    {
        return Span.at(Times.micros(LocalDateTime.of((int) year, 1, 1, 0, 0)));
    }

    private TimeBound innermost(TimeZoneKey session)
    {
        return TimeOperation.of(time, session)
                .filter(operation -> operation.fields().isEmpty())
                .map(this::through)
                .filter(TimeBound::isExact)
                .map(inner -> inner.innermost(session))
                .orElse(this);
    }

    // Once a bound is not exact it stays so
    private TimeBound through(TimeOperation operation)
    {
        TimeBound times = new TimeBound(operation.operand(), from, after);
        for (Step step : operation.steps()) {
            if (times.from().isPoint() && times.after().isPoint()) {
                times = new TimeBound(times.time(), Cuts.through(step, times.from()), Cuts.through(step, times.after()));
            }
        }
        return times;
    }

    private boolean isExact()
    {
        return from.isPoint() && after.isPoint() && Times.isCountable(time.type());
    }
}
