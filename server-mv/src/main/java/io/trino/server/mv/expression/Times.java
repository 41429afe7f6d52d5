package io.trino.server.mv.expression;

import com.google.common.math.LongMath;
import io.trino.plugin.icebergmv.common.semantics.Grain;
import io.trino.spi.type.LongTimestampWithTimeZone;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Constant;

import java.time.Instant;
import java.time.LocalDateTime;
import java.util.Optional;

import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.DateTimeEncoding.unpackMillisUtc;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.spi.type.TimeZoneKey.UTC_KEY;
import static io.trino.spi.type.TimestampType.MAX_SHORT_PRECISION;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_DAY;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_MICROSECOND;
import static java.lang.Math.ceilDiv;
import static java.lang.Math.floorDiv;
import static java.lang.Math.floorMod;
import static java.time.ZoneOffset.UTC;
import static java.time.temporal.ChronoUnit.MICROS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

/**
 * Dates and timestamps as microseconds since 1970: on the wall clock, or for a timestamp with a zone, in UTC.
 */
public final class Times
{
    private static final LocalDateTime EPOCH = LocalDateTime.ofInstant(Instant.EPOCH, UTC);
    private static final int MAX_YEAR = 9999;
    static final long FIRST = micros(LocalDateTime.of(1, 1, 1, 0, 0));
    static final long END = micros(LocalDateTime.of(MAX_YEAR + 1, 1, 1, 0, 0));

    private Times() {}

    public static boolean isTime(Type type)
    {
        return type.equals(DATE) || type instanceof TimestampType || isZoned(type);
    }

    public static boolean isZoned(Type type)
    {
        return type instanceof TimestampWithTimeZoneType;
    }

    /**
     * Whether each value of the type is a whole number of microseconds.
     */
    static boolean isCountable(Type type)
    {
        return isTime(type) && precision(type) <= MAX_SHORT_PRECISION;
    }

    static int precision(Type type)
    {
        return switch (type) {
            case TimestampType timestamp -> timestamp.getPrecision();
            case TimestampWithTimeZoneType zoned -> zoned.getPrecision();
            default -> 0;
        };
    }

    /**
     * Empty for NULL, and outside the years of four digits.
     */
    static Optional<Long> read(Constant constant)
    {
        if (!isCountable(constant.type())) {
            return Optional.empty();
        }
        Optional<Long> time = switch (constant.value()) {
            case Long days when constant.type().equals(DATE) -> Optional.of(LongMath.saturatedMultiply(days, MICROSECONDS_PER_DAY));
            case Long packed when isZoned(constant.type()) -> Optional.of(unpackMillisUtc(packed) * MICROSECONDS_PER_MILLISECOND);
            case Long micros -> Optional.of(micros);
            case LongTimestampWithTimeZone zoned ->
                    Optional.of(zoned.getEpochMillis() * MICROSECONDS_PER_MILLISECOND + zoned.getPicosOfMilli() / PICOSECONDS_PER_MICROSECOND);
            case null, default -> Optional.empty();
        };
        return time.filter(value -> value >= FIRST && value < END);
    }

    static boolean isOrdinaryYear(long year)
    {
        return year > 0 && year <= MAX_YEAR;
    }

    /**
     * The first value of a countable type that is not before the time.
     */
    static Constant write(Type type, long time)
    {
        long micros = ceil(time, step(type));
        if (type instanceof TimestampWithTimeZoneType zoned) {
            long millis = floorDiv(micros, MICROSECONDS_PER_MILLISECOND);
            int picos = floorMod(micros, MICROSECONDS_PER_MILLISECOND) * PICOSECONDS_PER_MICROSECOND;
            return zoned.isShort()
                    ? new Constant(type, packDateTimeWithZone(millis, UTC_KEY))
                    : new Constant(type, LongTimestampWithTimeZone.fromEpochMillisAndFraction(millis, picos, UTC_KEY));
        }
        return new Constant(type, type.equals(DATE) ? micros / MICROSECONDS_PER_DAY : micros);
    }

    /**
     * The distance between neighbouring values, or a microsecond if that is more.
     */
    static long step(Type type)
    {
        return type.equals(DATE) ? MICROSECONDS_PER_DAY : LongMath.pow(10, Math.max(0, MAX_SHORT_PRECISION - precision(type)));
    }

    static Optional<Long> length(Grain grain)
    {
        return grain.length().map(MICROSECONDS::convert);
    }

    static long ceil(long time, long step)
    {
        return ceilDiv(time, step) * step;
    }

    static long micros(LocalDateTime time)
    {
        return MICROS.between(EPOCH, time);
    }

    static LocalDateTime dateTime(long micros)
    {
        return EPOCH.plus(micros, MICROS);
    }
}
