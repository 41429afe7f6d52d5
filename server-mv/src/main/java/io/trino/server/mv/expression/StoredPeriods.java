package io.trino.server.mv.expression;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.spi.type.TimestampType;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.IrExpressions.Comparison;
import io.trino.sql.ir.IsNull;

import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

import static io.airlift.slice.Slices.utf8Slice;
import static io.trino.spi.function.OperatorType.SUBTRACT;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.TimestampType.TIMESTAMP_MICROS;
import static io.trino.spi.type.VarcharType.createVarcharType;
import static io.trino.sql.ir.IrExpressions.matchComparison;

/**
 * Computes, from the start of the period that a time lies in, expressions that do not vary within that period.
 */
final class StoredPeriods
{
    private static final Constant UTC = new Constant(createVarcharType(3), utf8Slice("UTC"));

    private final Planning planning;
    private final CanonicalPrinter printer;
    private final ListMultimap<String, Start> starts = ArrayListMultimap.create();

    /**
     * @param value of the type of the time itself
     */
    private record Start(Grain grain, Expression value) {}

    StoredPeriods(Planning planning, CanonicalPrinter printer)
    {
        this.planning = planning;
        this.printer = printer;
    }

    void offer(Expression meaning, Expression value)
    {
        Period.startedBy(meaning).forEach(period -> offer(period, value));
        Period.numberedYears(meaning).forEach(period -> offer(period, firstDayOf(value)));
    }

    private void offer(Period period, Expression value)
    {
        asTypeOf(period.time(), value).ifPresent(start -> starts.put(printer.print(period.time()), new Start(period.grain(), start)));
    }

    private Expression firstDayOf(Expression year)
    {
        List<Expression> arguments = List.of(
                new Constant(createVarcharType(4), utf8Slice("year")),
                planning.operator(SUBTRACT, year, new Constant(BIGINT, (long) LocalDate.EPOCH.getYear())),
                new Constant(DATE, 0L));
        return new Call(planning.function("date_add", arguments), arguments);
    }

    Optional<Expression> compute(Expression expression)
    {
        if (starts.isEmpty()) {
            return Optional.empty();
        }
        if (expression instanceof IsNull(Expression time)) {
            return withStart(expression, time, _ -> true);
        }
        Comparison comparison = matchComparison(expression);
        if (comparison instanceof Comparison.LessThan || comparison instanceof Comparison.LessThanOrEqual) {
            boolean inclusive = comparison instanceof Comparison.LessThanOrEqual;
            return compare(expression, comparison.left(), comparison.right(), inclusive)
                    .or(() -> compare(expression, comparison.right(), comparison.left(), !inclusive));
        }
        return Period.deciding(expression).stream()
                .flatMap(period -> withStart(expression, period.time(), grain -> grain.divides(period.grain())).stream())
                .findFirst();
    }

    // The comparison cuts time in two, before or after its bound, and the cut must not fall within a period
    private Optional<Expression> compare(Expression comparison, Expression time, Expression bound, boolean cutsAfterBound)
    {
        if (!(bound instanceof Constant constant) || !Times.hasFixedCalendar(time)) {
            return Optional.empty();
        }
        Optional<LocalDateTime> cut = Times.read(constant).map(value -> cutsAfterBound ? value.plus(Times.step(time.type())) : value);
        return cut.flatMap(value -> withStart(comparison, time, grain -> grain.startsAt(value)));
    }

    private Optional<Expression> withStart(Expression expression, Expression time, Predicate<Grain> fineEnough)
    {
        return starts.get(printer.print(time)).stream()
                .filter(start -> fineEnough.test(start.grain()))
                .findFirst()
                .map(start -> Expressions.replace(expression, part -> part.equals(time) ? Optional.of(start.value()) : Optional.empty()));
    }

    private Optional<Expression> asTypeOf(Expression time, Expression start)
    {
        if (start.type().equals(time.type())) {
            return Optional.of(start);
        }
        if (time.type() instanceof TimestampType) {
            return Optional.of(planning.cast(start, time.type()));
        }
        // A cast would put the date in the session's zone
        List<Expression> arguments = List.of(planning.cast(start, TIMESTAMP_MICROS), UTC);
        return Times.hasFixedCalendar(time) ? Optional.of(new Call(planning.function("with_timezone", arguments), arguments)) : Optional.empty();
    }
}
