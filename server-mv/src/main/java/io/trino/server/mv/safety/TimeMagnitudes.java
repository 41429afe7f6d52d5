package io.trino.server.mv.safety;

import io.trino.plugin.icebergmv.common.semantics.FunctionTraits;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Expressions.text;
import static io.trino.server.mv.expression.Times.isTime;
import static io.trino.server.mv.expression.Times.isZoned;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_DAY;
import static io.trino.spi.type.Timestamps.MILLISECONDS_PER_DAY;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static io.trino.type.IntervalDayTimeType.INTERVAL_DAY_TIME;
import static io.trino.type.IntervalYearMonthType.INTERVAL_YEAR_MONTH;
import static java.util.Comparator.naturalOrder;

/**
 * Bounds dates and timestamps, in days from 1970. Casts, shifts and fields fail only on those that are tens of thousands of years away.
 */
final class TimeMagnitudes
{
    // No value of any type of time is further away
    static final double LIMIT = 0x1p31;

    // Every type of time holds these, in every zone
    private static final double ORDINARY = 2e7;
    private static final double DAYS_PER_MONTH = 31;
    private static final double DAYS_PER_YEAR = 366;
    // What a zone and rounding can add
    private static final double CONVERSION = 2;

    private TimeMagnitudes() {}

    static double ofStatistic(Type type, double value)
    {
        if (type.equals(DATE)) {
            return value;
        }
        return value / (isZoned(type) ? MILLISECONDS_PER_DAY : MICROSECONDS_PER_DAY);
    }

    /**
     * A bound on the time that the operation makes or reads. Empty unless it is one on a time, and cannot fail within the bounds of its operands.
     */
    static Optional<Double> reach(Expression operation, List<Double> operands)
    {
        return IntStream.range(0, operands.size())
                .filter(position -> isTime(operation.children().get(position).type()))
                .mapToObj(operands::get)
                .max(naturalOrder())
                .flatMap(time -> distance(operation, operands).map(days -> time + days + CONVERSION))
                .filter(days -> days < ORDINARY);
    }

    private static Optional<Double> distance(Expression operation, List<Double> operands)
    {
        Type type = operation.type();
        if (operation instanceof Cast) {
            return Optional.of(0.0).filter(_ -> isTime(type) || type.equals(VARCHAR));
        }
        String name = builtinName(operation);
        Expression first = operation.children().getFirst();
        Expression last = operation.children().getLast();
        return switch (name) {
            // A bad zone fails for all rows or for none
            case "at_timezone", "with_timezone" -> Optional.of(0.0).filter(_ -> last instanceof Constant);
            case "to_iso8601" -> Optional.of(0.0);
            case "date_trunc" -> unit(first, type).map(_ -> DAYS_PER_YEAR);
            // So many hours still fit an integer
            case "date_diff" -> unit(first, last.type()).filter(unit -> unit.compareTo(Grain.HOUR) >= 0).map(_ -> 0.0);
            case "date_add" -> unit(first, type).map(unit -> operands.get(1) * days(unit));
            case "$operator$add", "$operator$subtract" -> days(isTime(first.type()) ? last : first, type);
            default -> FunctionTraits.periodOfField(name).map(_ -> DAYS_PER_MONTH);
        };
    }

    private static Optional<Grain> unit(Expression name, Type time)
    {
        return text(name).flatMap(Grain::named).filter(unit -> !time.equals(DATE) || unit.compareTo(Grain.DAY) >= 0);
    }

    private static double days(Grain unit)
    {
        return unit.length().map(length -> (double) length.toMillis() / MILLISECONDS_PER_DAY).orElse(DAYS_PER_YEAR);
    }

    private static Optional<Double> days(Expression interval, Type time)
    {
        if (!(interval instanceof Constant(Type type, Long amount))) {
            return Optional.empty();
        }
        double size = Math.abs((double) amount);
        if (type.equals(INTERVAL_YEAR_MONTH)) {
            return Optional.of(size * DAYS_PER_MONTH);
        }
        return Optional.of(size / MILLISECONDS_PER_DAY)
                .filter(_ -> type.equals(INTERVAL_DAY_TIME) && (!time.equals(DATE) || amount % MILLISECONDS_PER_DAY == 0));
    }
}
