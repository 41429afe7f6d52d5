package io.trino.server.mv.expression;

import io.trino.plugin.icebergmv.common.semantics.DatePatterns;
import io.trino.plugin.icebergmv.common.semantics.FunctionTraits;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.spi.type.DateType;
import io.trino.spi.type.TimeZoneKey;
import io.trino.spi.type.VarcharType;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.In;
import io.trino.sql.ir.IrExpressions.Comparison;
import io.trino.sql.ir.IsNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Expressions.text;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_MILLISECOND;
import static io.trino.sql.ir.IrExpressions.matchComparison;

/**
 * An expression that reads a time, and changes with it only at some cuts: a period, a field, a format or a comparison.
 */
record Reading(Expression time, Cuts cuts)
{
    static final long MAX_SMALL_FIELD = 366;

    static Optional<Reading> of(Expression expression, TimeZoneKey session)
    {
        return switch (expression) {
            case IsNull(Expression time) when Times.isTime(time.type()) -> Optional.of(new Reading(time, Cuts.at(List.of())));
            case In(Expression time, List<Expression> values) -> compared(time, values, true, true);
            case Cast(Expression time, DateType _, _) -> periodic(time, Optional.of(Grain.DAY), session);
            default -> {
                Comparison comparison = matchComparison(expression);
                yield comparison == null ? ofCall(expression, session) : ofComparison(comparison);
            }
        };
    }

    /**
     * Whether it is a field of a time other than its year.
     */
    static boolean isSmallField(Expression expression)
    {
        String name = builtinName(expression);
        return FunctionTraits.periodOfField(name).isPresent() && !name.startsWith("y") && Times.isTime(expression.children().getFirst().type());
    }

    private static Optional<Reading> ofCall(Expression call, TimeZoneKey session)
    {
        String name = builtinName(call);
        List<? extends Expression> arguments = call.children();
        return switch (name) {
            case "date_trunc" -> periodic(arguments.getLast(), text(arguments.getFirst()).flatMap(Grain::named), session);
            case "date_format" -> formatted(arguments.getFirst(), text(arguments.getLast()).flatMap(DatePatterns::ofMySql), session);
            case "format_datetime" -> formatted(arguments.getFirst(), text(arguments.getLast()).flatMap(DatePatterns::ofJoda), session);
            case "substr", "substring" -> ofPrefix(arguments, session);
            default -> FunctionTraits.periodOfField(name).flatMap(grain -> periodic(arguments.getFirst(), Optional.of(grain), session));
        };
    }

    private static Optional<Reading> ofComparison(Comparison comparison)
    {
        boolean less = comparison instanceof Comparison.LessThan;
        boolean atMost = comparison instanceof Comparison.LessThanOrEqual;
        return compared(comparison.left(), List.of(comparison.right()), !atMost, !less)
                .or(() -> compared(comparison.right(), List.of(comparison.left()), !less, !atMost));
    }

    private static Optional<Reading> compared(Expression value, List<Expression> bounds, boolean cutsBefore, boolean cutsAfter)
    {
        Expression time = value;
        List<Span> cuts = new ArrayList<>();
        for (Expression bound : bounds) {
            Optional<TimeBound> times = bound instanceof Constant constant ? TimeBound.outermost(value, constant) : Optional.empty();
            if (times.isEmpty()) {
                return Optional.empty();
            }
            time = times.get().time();
            if (cutsBefore) {
                cuts.add(times.get().from());
            }
            if (cutsAfter) {
                cuts.add(times.get().after());
            }
        }
        return Optional.of(new Reading(time, Cuts.at(cuts)));
    }

    // Formatting rounds to milliseconds first, which can reach the next period
    private static Optional<Reading> formatted(Expression time, Optional<Grain> grain, TimeZoneKey session)
    {
        long lead = Times.step(time.type()) < MICROSECONDS_PER_MILLISECOND ? MICROSECONDS_PER_MILLISECOND / 2 : 0;
        return periodic(time, grain, session).map(reading -> new Reading(time, reading.cuts().withLead(lead)));
    }

    // The text starts with yyyy-MM-dd HH:mm, and a longer year only leaves less of the rest
    private static Optional<Reading> ofPrefix(List<? extends Expression> arguments, TimeZoneKey session)
    {
        Expression text = arguments.getFirst();
        boolean isPrinted = (text instanceof Cast && text.type() instanceof VarcharType type && type.isUnbounded()) || builtinName(text).equals("to_iso8601");
        if (!isPrinted || arguments.size() != 3
                || !(arguments.get(1) instanceof Constant(_, Long start))
                || !(arguments.get(2) instanceof Constant(_, Long length))
                || start < 1
                || length < 1) {
            return Optional.empty();
        }
        Optional<Grain> grain = List.of(Grain.YEAR, Grain.MONTH, Grain.DAY, Grain.HOUR, Grain.MINUTE).stream()
                .skip(Math.max(0, Math.min(start, 20) + Math.min(length, 20) - 4) / 3)
                .findFirst();
        // Trino prints a zoned time by other rules of its zone than it computes with
        Expression time = text.children().getFirst();
        return periodic(time, grain, session).filter(reading -> reading.cuts().calendar().isFixed());
    }

    private static Optional<Reading> periodic(Expression time, Optional<Grain> grain, TimeZoneKey session)
    {
        return grain.flatMap(period -> Zone.of(time, session).map(zone -> new Reading(time, Cuts.every(period, zone))));
    }
}
