package io.trino.server.mv.expression;

import com.google.common.math.LongMath;
import io.trino.spi.type.LongTimestampWithTimeZone;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.Optional;

import static io.trino.server.mv.expression.Columns.tableColumnName;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static io.trino.spi.type.TimestampWithTimeZoneType.TIMESTAMP_TZ_MICROS;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_NANOSECOND;
import static java.time.ZoneOffset.UTC;
import static java.time.temporal.ChronoUnit.MICROS;

/**
 * Constants of date and time types, as points on a calendar without daylight saving.
 */
final class Times
{
    private static final LocalDateTime EPOCH = LocalDateTime.ofInstant(Instant.EPOCH, UTC);
    private static final int MAX_YEAR = 9999;

    private Times() {}

    /**
     * Whether the periods of the value can be computed here. An Iceberg column with a time zone is always read in UTC.
     */
    static boolean hasFixedCalendar(Expression value)
    {
        return value.type().equals(DATE)
                || (value.type() instanceof TimestampType type && type.isShort())
                || (value.type().equals(TIMESTAMP_TZ_MICROS) && tableColumnName(value).isPresent());
    }

    static Optional<LocalDateTime> read(Constant constant)
    {
        Optional<LocalDateTime> time = switch (constant.value()) {
            case Long days when constant.type().equals(DATE) -> Optional.of(EPOCH.plusDays(days));
            case Long micros when constant.type() instanceof TimestampType -> Optional.of(EPOCH.plus(micros, MICROS));
            case LongTimestampWithTimeZone zoned -> Optional.of(LocalDateTime.ofInstant(
                    Instant.ofEpochMilli(zoned.getEpochMillis()).plusNanos(zoned.getPicosOfMilli() / PICOSECONDS_PER_NANOSECOND), UTC));
            case null, default -> Optional.empty();
        };
        return time.filter(value -> isOrdinaryYear(value.getYear()));
    }

    static boolean isOrdinaryYear(long year)
    {
        return year > 0 && year <= MAX_YEAR;
    }

    /**
     * For a whole second, and for a date a whole day.
     */
    static Constant write(Type type, LocalDateTime time)
    {
        if (type.equals(TIMESTAMP_TZ_MICROS)) {
            return new Constant(type, LongTimestampWithTimeZone.fromEpochMillisAndFraction(time.toInstant(UTC).toEpochMilli(), 0, UTC_KEY));
        }
        return new Constant(type, type.equals(DATE) ? time.toLocalDate().toEpochDay() : MICROS.between(EPOCH, time));
    }

    /**
     * The distance between neighbouring values.
     */
    static Duration step(Type type)
    {
        if (type.equals(DATE)) {
            return Duration.ofDays(1);
        }
        return Duration.of(
                type instanceof TimestampType timestamp ? LongMath.pow(10, TimestampType.MAX_SHORT_PRECISION - timestamp.getPrecision()) : 1,
                MICROS);
    }
}
