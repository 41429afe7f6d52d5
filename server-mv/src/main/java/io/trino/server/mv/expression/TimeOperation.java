package io.trino.server.mv.expression;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.spi.type.TimeZoneKey;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static com.google.common.math.LongMath.saturatedAdd;
import static com.google.common.math.LongMath.saturatedMultiply;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Expressions.text;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_DAY;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_MILLISECOND;
import static io.trino.type.IntervalDayTimeType.INTERVAL_DAY_TIME;
import static io.trino.type.IntervalYearMonthType.INTERVAL_YEAR_MONTH;

/**
 * A call or a cast that makes a time of another.
 *
 * @param steps what it does to the operand, last first
 * @param fields the fields of times that decide how far it shifts the operand
 */
record TimeOperation(Expression operand, List<Step> steps, List<Expression> fields)
{
    // Beyond a thousand years, a shift could overflow
    private static final long MAX_MONTHS = 12_000;
    private static final long MAX_SHIFT = MAX_MONTHS * 31 * MICROSECONDS_PER_DAY;
    private static final Map<Grain, Long> MONTHS = Map.of(Grain.MONTH, 1L, Grain.QUARTER, 3L, Grain.YEAR, 12L);

    sealed interface Step {}

    /**
     * Adds a multiple of a duration, which is within these bounds.
     */
    record Shift(long least, long most, long multiple)
            implements Step
    {
        boolean isFixed()
        {
            return least == most && most == multiple;
        }
    }

    record ShiftMonths(long months)
            implements Step {}

    /**
     * To the nearest multiple, and from halfway upward.
     */
    record Round(long unit)
            implements Step {}

    record Truncate(Grain grain)
            implements Step {}

    /**
     * From the time on the zone's clocks to the instant.
     */
    record Attach(Zone zone)
            implements Step {}

    /**
     * From the instant to the time on the zone's clocks.
     */
    record Localize(Zone zone)
            implements Step {}

    private TimeOperation(Expression operand, List<Step> steps)
    {
        this(operand, steps, List.of());
    }

    static Optional<TimeOperation> of(Expression time, TimeZoneKey session)
    {
        if (!Times.isTime(time.type()) || time.children().isEmpty()) {
            return Optional.empty();
        }
        Expression first = time.children().getFirst();
        Expression last = time.children().getLast();
        Optional<Zone> known = Zone.of(time, session);
        if (time instanceof Cast) {
            return known.flatMap(zone -> Zone.of(first, session).flatMap(from -> cast(first, from, time.type(), zone)));
        }
        return known.flatMap(zone -> switch (builtinName(time)) {
            case "at_timezone" -> Optional.of(new TimeOperation(first, List.of()));
            case "with_timezone" -> Optional.of(new TimeOperation(first, List.of(new Attach(zone))));
            // Within a day Trino keeps a time's own offset, which the wall clock does not tell
            case "date_trunc" -> text(first).flatMap(Grain::named)
                    .filter(grain -> grain.compareTo(Grain.DAY) >= 0 || (zone.isFixed() && !last.type().equals(DATE)))
                    .map(grain -> new TimeOperation(last, onWallClock(zone, new Truncate(grain))));
            case "date_add" -> text(first).flatMap(Grain::named).flatMap(unit -> add(last, zone, unit, time.children().get(1)));
            case "$operator$add" -> addInterval(first, zone, last, 1).or(() -> addInterval(last, zone, first, 1));
            case "$operator$subtract" -> addInterval(first, zone, last, -1);
            default -> Optional.empty();
        });
    }

    private static Optional<TimeOperation> cast(Expression operand, Zone from, Type type, Zone to)
    {
        Type source = operand.type();
        boolean attaches = Times.isZoned(type) && !Times.isZoned(source);
        boolean rounds = !type.equals(DATE) && Times.precision(type) < Times.precision(source);
        // Trino gives a date the offset that the zone has at midnight in UTC
        if ((source.equals(DATE) && !to.isFixed()) || (rounds && !Times.isCountable(source))) {
            return Optional.empty();
        }
        List<Step> steps = new ArrayList<>();
        if (attaches) {
            steps.add(new Attach(to));
        }
        if (type.equals(DATE) || source.equals(DATE)) {
            steps.add(new Truncate(Grain.DAY));
        }
        if (rounds) {
            steps.add(new Round(Times.step(type)));
        }
        // This cast rounds twice
        if (attaches && rounds && Times.step(source) < MICROSECONDS_PER_MILLISECOND && Times.step(type) > MICROSECONDS_PER_MILLISECOND) {
            steps.add(new Round(MICROSECONDS_PER_MILLISECOND));
        }
        if (Times.isZoned(source) && !Times.isZoned(type)) {
            steps.add(new Localize(from));
        }
        return Optional.of(new TimeOperation(operand, steps));
    }

    private static Optional<TimeOperation> addInterval(Expression operand, Zone zone, Expression interval, int sign)
    {
        if (builtinName(interval).equals("$operator$multiply") && interval.children().getLast() instanceof Constant(Type type, Long millis)
                && !(interval.children().getFirst() instanceof Constant)) {
            List<Expression> fields = new ArrayList<>();
            Shift shift = shiftBy(interval.children().getFirst(), saturatedMultiply(millis, MICROSECONDS_PER_MILLISECOND), fields);
            return Optional.of(new TimeOperation(operand, List.of(shift), fields))
                    .filter(_ -> type.equals(INTERVAL_DAY_TIME) && millis > 0 && suits(shift, operand));
        }
        if (!(interval instanceof Constant(Type type, Long amount))) {
            return Optional.empty();
        }
        if (type.equals(INTERVAL_YEAR_MONTH)) {
            return addMonths(operand, zone, sign * amount);
        }
        long micros = saturatedMultiply(amount, (long) sign * MICROSECONDS_PER_MILLISECOND);
        return Optional.of(new Shift(micros, micros, micros))
                .filter(shift -> type.equals(INTERVAL_DAY_TIME) && suits(shift, operand))
                .map(shift -> new TimeOperation(operand, List.of(shift)));
    }

    private static Optional<TimeOperation> add(Expression operand, Zone zone, Grain unit, Expression count)
    {
        Long months = MONTHS.get(unit);
        if (months != null) {
            return count instanceof Constant(_, Long value) ? addMonths(operand, zone, saturatedMultiply(value, months)) : Optional.empty();
        }
        List<Expression> fields = new ArrayList<>();
        Shift shift = shiftBy(count, Times.length(unit).orElseThrow(), fields);
        boolean isDays = unit.compareTo(Grain.DAY) >= 0;
        if (!suits(shift, operand) || (operand.type().equals(DATE) && !isDays)) {
            return Optional.empty();
        }
        return Optional.of(new TimeOperation(operand, isDays ? onWallClock(zone, shift) : List.of(shift), fields));
    }

    private static Shift shiftBy(Expression count, long length, List<Expression> fields)
    {
        if (count instanceof Constant(_, Long value)) {
            long micros = saturatedMultiply(value, length);
            return new Shift(micros, micros, micros);
        }
        long reach = saturatedMultiply(magnitude(count, fields), length);
        return new Shift(-reach, reach, length);
    }

    private static Optional<TimeOperation> addMonths(Expression operand, Zone zone, long months)
    {
        return Optional.of(new TimeOperation(operand, onWallClock(zone, new ShiftMonths(months)))).filter(_ -> months >= -MAX_MONTHS && months <= MAX_MONTHS);
    }

    private static boolean suits(Shift shift, Expression operand)
    {
        return shift.least() >= -MAX_SHIFT && shift.most() <= MAX_SHIFT && (!operand.type().equals(DATE) || shift.multiple() % MICROSECONDS_PER_DAY == 0);
    }

    private static List<Step> onWallClock(Zone zone, Step step)
    {
        return zone.equals(Zone.UTC) ? List.of(step) : ImmutableList.of(new Attach(zone), step, new Localize(zone));
    }

    /**
     * A bound on the size of a count such as the days since Sunday. It is too large for any shift unless the count is made of fields and cannot fail.
     */
    private static long magnitude(Expression count, List<Expression> fields)
    {
        if (!count.type().equals(BIGINT) && !count.type().equals(INTEGER)) {
            return Long.MAX_VALUE;
        }
        if (count instanceof Constant(_, Long value)) {
            return Math.max(value, saturatedMultiply(value, -1));
        }
        String name = count instanceof Cast && count.type().equals(BIGINT) ? "widen" : builtinName(count);
        if (Reading.isSmallField(count)) {
            fields.add(count);
            return Reading.MAX_SMALL_FIELD;
        }
        List<Long> operands = count.children().stream().map(operand -> magnitude(operand, fields)).toList();
        if (operands.stream().anyMatch(operand -> operand > Integer.MAX_VALUE)) {
            return Long.MAX_VALUE;
        }
        return switch (name) {
            case "widen", "$operator$negation" -> operands.getFirst();
            case "$operator$add", "$operator$subtract" -> saturatedAdd(operands.getFirst(), operands.getLast());
            case "$operator$multiply" -> saturatedMultiply(operands.getFirst(), operands.getLast());
            case "$operator$modulo", "mod" -> count.children().getLast() instanceof Constant && operands.getLast() > 0 ? operands.getLast() : Long.MAX_VALUE;
            default -> Long.MAX_VALUE;
        };
    }
}
