package io.trino.server.mv.expression;

import io.trino.server.mv.expression.TimeOperation.Step;
import io.trino.spi.type.TimeZoneKey;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;

import java.time.LocalDateTime;
import java.util.Optional;

import static io.trino.server.mv.expression.Expressions.builtinName;

/**
 * The values of a time at which an expression that grows with it reaches a constant, and passes it.
 */
record TimeBound(Expression time, Span from, Span after)
{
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
        return Times.read(bound)
                .map(value -> new TimeBound(expression, Span.at(value), Span.at(value + Times.step(bound.type()))).innermost(session))
                .filter(times -> !times.time().equals(expression));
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
