package io.trino.server.mv.expression;

import com.google.common.collect.ImmutableList;
import io.airlift.slice.Slice;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.spi.type.DateType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;

import java.util.List;
import java.util.Optional;

import static io.trino.server.mv.expression.Expressions.builtinName;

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
            return of(time, Optional.of(Grain.DAY));
        }
        if (builtinName(expression).equals("date_trunc")) {
            return of(expression.children().getLast(), text(expression.children().getFirst()).flatMap(Grain::named));
        }
        return Optional.empty();
    }

    // Formatting is not among these: it rounds to milliseconds first, which can reach the next day
    private static Optional<Period> field(Expression expression)
    {
        Optional<Grain> grain = switch (builtinName(expression)) {
            case "year" -> Optional.of(Grain.YEAR);
            case "quarter" -> Optional.of(Grain.QUARTER);
            case "month", "last_day_of_month" -> Optional.of(Grain.MONTH);
            case "week", "week_of_year", "year_of_week", "yow" -> Optional.of(Grain.WEEK);
            case "day", "day_of_month", "day_of_week", "dow", "day_of_year", "doy" -> Optional.of(Grain.DAY);
            case "hour" -> Optional.of(Grain.HOUR);
            case "minute" -> Optional.of(Grain.MINUTE);
            default -> Optional.empty();
        };
        return grain.isEmpty() ? Optional.empty() : of(expression.children().getFirst(), grain);
    }

    private static Optional<Period> of(Expression time, Optional<Grain> grain)
    {
        return grain.filter(_ -> hasOneCalendar(time)).map(value -> new Period(time, value));
    }

    // Where zones differ between rows, one stored instant stands for periods of several calendars
    static boolean hasOneCalendar(Expression time)
    {
        return Times.hasFixedCalendar(time)
                || time.type() instanceof TimestampType
                || (time.type() instanceof TimestampWithTimeZoneType && switch (builtinName(time)) {
                    case "at_timezone", "with_timezone" -> time.children().getLast() instanceof Constant;
                    default -> truncation(time).isPresent();
                });
    }

    private static Optional<String> text(Expression expression)
    {
        return expression instanceof Constant(_, Slice value) ? Optional.of(value.toStringUtf8()) : Optional.empty();
    }
}
