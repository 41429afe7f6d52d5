package io.trino.server.mv.expression;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.server.mv.expression.TimeOperation.Attach;
import io.trino.server.mv.expression.TimeOperation.Localize;
import io.trino.server.mv.expression.TimeOperation.Round;
import io.trino.server.mv.expression.TimeOperation.Shift;
import io.trino.server.mv.expression.TimeOperation.Step;
import io.trino.server.mv.expression.TimeOperation.Truncate;
import io.trino.spi.type.TimeZoneKey;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;

import java.util.List;
import java.util.Optional;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.MISSING_COLUMN;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.spi.function.OperatorType.SUBTRACT;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.TimestampType.TIMESTAMP_MICROS;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_DAY;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_SECOND;
import static io.trino.type.IntervalDayTimeType.INTERVAL_DAY_TIME;
import static java.util.Locale.ENGLISH;

/**
 * What a stored row tells of a time on the rows behind it: that this much later, it lies in one period.
 *
 * @param sample a value that the time could have in that period, of the same type and in the same zone
 * @param isRegular whether the sample is right however the zone's clocks have changed
 */
record StoredPeriod(Expression time, long shift, Grain grain, Zone zone, Expression sample, boolean isRegular)
{
    /**
     * For the period's own time, and then for each one that it is merely converted or shifted from.
     *
     * @param start of the period, as a timestamp or a date
     */
    static List<StoredPeriod> of(Planning planning, Period period, Expression start)
    {
        Expression time = period.time();
        boolean lostZone = Times.isZoned(time.type()) && !Times.isZoned(start.type());
        Expression sample = lostZone ? call(planning, "with_timezone", planning.cast(start, TIMESTAMP_MICROS), period.zone().name()) : start;
        Optional<StoredPeriod> stored = Optional.of(
                new StoredPeriod(time, 0, period.grain(), period.zone(), planning.cast(sample, time.type()), !lostZone && period.isRegular()));

        ImmutableList.Builder<StoredPeriod> periods = ImmutableList.builder();
        for (; stored.isPresent(); stored = stored.get().ofOperand(planning)) {
            periods.add(stored.get());
        }
        return periods.build();
    }

    private Optional<StoredPeriod> ofOperand(Planning planning)
    {
        TimeZoneKey session = planning.session().getTimeZoneKey();
        Optional<TimeOperation> operation = TimeOperation.of(time, session);
        Optional<Zone> operandZone = operation.flatMap(known -> Zone.of(known.operand(), session));
        if (operandZone.isEmpty()) {
            return Optional.empty();
        }
        Expression operand = operation.orElseThrow().operand();
        long moved = 0;
        long rounded = 0;
        for (Step step : operation.orElseThrow().steps()) {
            if (step instanceof Shift(long least, long most, _) && least == most && least % MICROSECONDS_PER_SECOND == 0) {
                moved = least;
            }
            else if (step instanceof Round(long unit) && shift % MICROSECONDS_PER_SECOND == 0) {
                rounded += unit / 2;
            }
            else if (!changesNothing(step, operand)) {
                return Optional.empty();
            }
        }

        Expression utc = Times.isZoned(sample.type()) ? call(planning, "at_timezone", sample, Zone.UTC.name()) : sample;
        Expression value = planning.cast(utc, TIMESTAMP_MICROS);
        if (moved != 0) {
            value = planning.operator(SUBTRACT, value, new Constant(INTERVAL_DAY_TIME, moved / MICROSECONDS_PER_MILLISECOND));
        }
        if (Times.isZoned(operand.type())) {
            value = call(planning, "at_timezone", call(planning, "with_timezone", value, Zone.UTC.name()), operandZone.get().name());
        }
        return Optional.of(new StoredPeriod(operand, shift + moved + rounded, grain, zone, planning.cast(value, operand.type()), isRegular));
    }

    private boolean changesNothing(Step step, Expression operand)
    {
        return step.equals(new Attach(Zone.UTC))
                || step.equals(new Localize(Zone.UTC))
                || (step.equals(new Truncate(Grain.DAY)) && operand.type().equals(DATE) && zone.equals(Zone.UTC) && shift % MICROSECONDS_PER_DAY == 0);
    }

    private static Expression call(Planning planning, String name, Expression time, Expression zone)
    {
        return new Call(planning.function(name, List.of(time, zone)), List.of(time, zone));
    }

    /**
     * The start of the stored period that a time lies in.
     */
    long floor(long value)
    {
        return zone.floor(value + shift, grain) - shift;
    }

    /**
     * The first start of a stored period that is not before the time.
     */
    long ceil(long value)
    {
        return zone.ceil(value + shift, grain) - shift;
    }

    Rejection tooCoarse(Optional<Grain> needed)
    {
        return MISSING_COLUMN.because(needed
                .map(finer -> "The query needs %s by the %s, and the view has it by the %s. %s"
                        .formatted(name(), unit(finer), unit(grain), regroup(grain.meet(finer))))
                .orElseGet(() -> "The view has only the %s of %s, and the query reads it in a way that can vary within one".formatted(unit(grain), name())));
    }

    Rejection shifted(Optional<Grain> needed)
    {
        return MISSING_COLUMN.because("The query and the view shift or round %s differently, so the query's periods start within the view's %ss%s"
                .formatted(name(), unit(grain), needed.map(finer -> ". " + regroup(finer)).orElse("")));
    }

    Rejection otherZone()
    {
        return MISSING_COLUMN.because("The query reads %s in another time zone than the view, so its periods start within the view's %ss. %s"
                .formatted(name(), unit(grain), regroup(Grain.HOUR)));
    }

    Rejection oddZone()
    {
        return MISSING_COLUMN.because(("The query or the view reads %s in a time zone whose offset, or whose change of clocks, falls within the view's %ss. "
                + "Group the view by the query's own expression").formatted(name(), unit(grain)));
    }

    String name()
    {
        return symbols(time).stream().flatMap(column -> Columns.tableColumnName(column.toSymbolReference()).stream()).findFirst().orElse("a computed time");
    }

    private static String regroup(Grain finer)
    {
        return "Group the view by the " + unit(finer);
    }

    private static String unit(Grain period)
    {
        return period.name().toLowerCase(ENGLISH);
    }
}
