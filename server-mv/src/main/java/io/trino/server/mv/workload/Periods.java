package io.trino.server.mv.workload;

import io.trino.Session;
import io.trino.plugin.icebergmv.common.semantics.DatePatterns;
import io.trino.plugin.icebergmv.common.semantics.FunctionTraits;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.server.mv.expression.Expressions;
import io.trino.spi.type.SqlDate;
import io.trino.spi.type.SqlTimestamp;
import io.trino.spi.type.SqlTimestampWithTimeZone;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Reference;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.server.mv.expression.Expressions.text;
import static io.trino.server.mv.expression.Times.isTime;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.TimestampType.MAX_SHORT_PRECISION;
import static io.trino.sql.ir.IrUtils.preOrder;
import static io.trino.type.IntervalDayTimeType.INTERVAL_DAY_TIME;
import static java.time.ZoneOffset.UTC;

/**
 * Guesses which period of a time column an expression needs. The matcher has the last word, so a wrong guess costs only advice.
 */
final class Periods
{
    private static final Set<String> FORMATS = Set.of("date_format", "format_datetime");
    // A bound that is closer to now than this leaves few whole days
    private static final Duration RECENT = Duration.ofDays(3);

    private Periods() {}

    /**
     * A time column, or a timestamp that is made of something else, as by {@code from_unixtime}. A date of that kind is a good key as it is.
     */
    static Optional<Expression> onlyTimeIn(Expression value)
    {
        List<Expression> times = timesIn(value).distinct().toList();
        return times.stream().findFirst().filter(time -> times.size() == 1 && (time instanceof Reference || !time.type().equals(DATE)));
    }

    private static Stream<Expression> timesIn(Expression value)
    {
        List<Expression> beneath = value.children().stream().flatMap(Periods::timesIn).toList();
        return beneath.isEmpty() && isTime(value.type()) && !symbols(value).isEmpty() ? Stream.of(value) : beneath.stream();
    }

    /**
     * For an expression of one time column. Empty if it reads the exact timestamp.
     */
    static Optional<Grain> readBy(Expression value)
    {
        if (value instanceof Reference) {
            return Optional.of(Grain.DAY).filter(_ -> value.type().equals(DATE));
        }
        List<? extends Expression> operands = value.children().stream().filter(operand -> !symbols(operand).isEmpty()).toList();
        if (operands.size() == 1) {
            Optional<Grain> direct = ofReading(value).flatMap(grain -> keptBy(operands.getFirst()).map(kept -> kept == Grain.YEAR ? grain : grain.meet(kept)));
            if (direct.isPresent()) {
                return direct;
            }
        }
        List<Optional<Grain>> grains = operands.stream().map(Periods::readBy).toList();
        return grains.contains(Optional.empty()) ? Optional.empty() : grains.stream().flatMap(Optional::stream).reduce(Grain::meet);
    }

    /**
     * For a time column that is only cast, shifted or put in a zone, the coarsest period whose starts stay starts.
     */
    static Optional<Grain> keptBy(Expression time)
    {
        if (!isTime(time.type())) {
            return Optional.empty();
        }
        if (time instanceof Reference) {
            return Optional.of(Grain.YEAR);
        }
        if (time instanceof Cast cast) {
            return cast.type().equals(DATE) ? Optional.empty() : keptBy(cast.expression());
        }
        List<? extends Expression> operands = time.children();
        return switch (builtinName(time)) {
            case "at_timezone", "with_timezone" -> keptBy(operands.getFirst()).map(Grain.HOUR::meet);
            case "date_add" -> text(operands.getFirst()).flatMap(Grain::named)
                    .flatMap(unit -> keptBy(operands.getLast()).map(unit.meet(Grain.MONTH)::meet));
            case "$operator$add", "$operator$subtract" -> ofInterval(operands.getLast()).flatMap(unit -> keptBy(operands.getFirst()).map(unit::meet));
            default -> Optional.empty();
        };
    }

    /**
     * The coarsest period, from an hour to a month, that a bound on a column of this type does not split. Days serve any other bound that is not recent.
     */
    static Grain ofBound(Constant bound, Type column, Session session)
    {
        ZoneId zone = column instanceof TimestampWithTimeZoneType ? UTC : session.getTimeZoneKey().getZoneId();
        LocalDateTime now = LocalDateTime.ofInstant(session.getStart(), zone);
        LocalDateTime time = switch (bound.type().getObjectValue(bound.getValueAsBlock(), 0)) {
            case SqlDate date -> LocalDate.ofEpochDay(date.getDays()).atStartOfDay();
            case SqlTimestamp timestamp -> timestamp.roundTo(Math.min(timestamp.getPrecision(), MAX_SHORT_PRECISION)).toLocalDateTime();
            case SqlTimestampWithTimeZone zoned -> LocalDateTime.ofInstant(Instant.ofEpochMilli(zoned.getEpochMillis()), zone);
            case null, default -> Grain.YEAR.floor(now);
        };
        LocalDateTime afterLast = column.equals(DATE) ? Grain.DAY.next(time) : Grain.SECOND.next(time);
        return Stream.of(Grain.MONTH, Grain.DAY, Grain.HOUR)
                .filter(grain -> grain.startsAt(time) || grain.startsAt(afterLast))
                .findFirst()
                .orElseGet(() -> time.isAfter(now.minus(RECENT)) && time.isBefore(now.minusMinutes(1)) ? Grain.HOUR : Grain.DAY);
    }

    static boolean roundsAlikeInEverySession(Expression value)
    {
        boolean rounds = preOrder(value).anyMatch(part -> FORMATS.contains(builtinName(part))
                || (part instanceof Cast cast && cast.type() instanceof TimestampType && !cast.expression().type().equals(DATE)));
        return rounds && preOrder(value).noneMatch(part -> switch (part) {
            case Cast cast -> cast.type() instanceof TimestampWithTimeZoneType;
            case Call call -> !FunctionTraits.dependencies(Expressions.invocation(call)).isEmpty();
            default -> false;
        });
    }

    private static Optional<Grain> ofReading(Expression value)
    {
        if (value instanceof Cast) {
            return Optional.of(Grain.DAY).filter(_ -> value.type().equals(DATE));
        }
        return switch (builtinName(value)) {
            case "date_trunc" -> text(value.children().getFirst()).flatMap(Grain::named);
            case "date_format" -> text(value.children().getLast()).flatMap(DatePatterns::ofMySql);
            case "format_datetime" -> text(value.children().getLast()).flatMap(DatePatterns::ofJoda);
            default -> FunctionTraits.periodOfField(builtinName(value));
        };
    }

    private static Optional<Grain> ofInterval(Expression interval)
    {
        if (!(interval instanceof Constant(Type type, Long amount))) {
            return Optional.empty();
        }
        if (!type.equals(INTERVAL_DAY_TIME)) {
            return Optional.of(Grain.MONTH);
        }
        return Stream.of(Grain.DAY, Grain.HOUR, Grain.MINUTE).filter(grain -> amount % grain.length().orElseThrow().toMillis() == 0).findFirst();
    }
}
