package io.trino.plugin.icebergmv.view;

import com.google.common.base.Strings;
import io.trino.spi.type.LongTimeWithTimeZone;
import io.trino.spi.type.LongTimestamp;
import io.trino.spi.type.LongTimestampWithTimeZone;
import io.trino.spi.type.TimeType;
import io.trino.spi.type.TimeWithTimeZoneType;
import io.trino.spi.type.TimeZoneKey;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static com.google.common.base.Preconditions.checkArgument;
import static io.trino.spi.type.DateTimeEncoding.packDateTimeWithZone;
import static io.trino.spi.type.DateTimeEncoding.packTimeWithTimeZone;
import static io.trino.spi.type.DateTimeEncoding.unpackMillisUtc;
import static io.trino.spi.type.DateTimeEncoding.unpackOffsetMinutes;
import static io.trino.spi.type.DateTimeEncoding.unpackTimeNanos;
import static io.trino.spi.type.DateTimeEncoding.unpackZoneKey;
import static io.trino.spi.type.TimeZoneKey.getTimeZoneKey;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_MICROSECOND;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_MILLISECOND;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_NANOSECOND;
import static io.trino.spi.type.Timestamps.PICOSECONDS_PER_SECOND;
import static java.lang.Math.floorDiv;
import static java.lang.Math.floorMod;
import static java.time.format.DateTimeFormatter.ISO_LOCAL_TIME;
import static java.util.Objects.requireNonNullElse;

/**
 * Exact text for the times and timestamps that Iceberg has no type for, as in {@code 2026-11-01 01:30:00.123456789-04:00[America/New_York]}.
 * Trino's own text leaves out the offset, and so cannot tell the two passes of an hour that repeats.
 */
final class TemporalText
{
    private static final int PICOSECOND_DIGITS = 12;
    private static final Pattern TEXT = Pattern.compile(
            "(?:(?<date>\\S+) )?(?<time>\\d\\d:\\d\\d:\\d\\d)(?:\\.(?<fraction>\\d+))?(?<offset>[-+Z][^\\[]*)?(?:\\[(?<zone>.+)])?");

    private TemporalText() {}

    static String format(Type type, Object value)
    {
        return switch (type) {
            case TimeType time -> timeOfDay((long) value, time.getPrecision());
            case TimeWithTimeZoneType time when value instanceof LongTimeWithTimeZone zoned ->
                    timeOfDay(zoned.getPicoseconds(), time.getPrecision()) + ZoneOffset.ofTotalSeconds(zoned.getOffsetMinutes() * 60);
            case TimeWithTimeZoneType time ->
                    timeOfDay(unpackTimeNanos((long) value) * PICOSECONDS_PER_NANOSECOND, time.getPrecision()) +
                            ZoneOffset.ofTotalSeconds(unpackOffsetMinutes((long) value) * 60);
            case TimestampType timestamp when value instanceof LongTimestamp local -> dateTime(
                    floorDiv(local.getEpochMicros(), 1_000_000),
                    (long) floorMod(local.getEpochMicros(), 1_000_000) * PICOSECONDS_PER_MICROSECOND + local.getPicosOfMicro(),
                    ZoneOffset.UTC,
                    timestamp.getPrecision());
            case TimestampWithTimeZoneType timestamp when value instanceof LongTimestampWithTimeZone zoned ->
                    zonedDateTime(zoned.getEpochMillis(), zoned.getPicosOfMilli(), getTimeZoneKey(zoned.getTimeZoneKey()), timestamp.getPrecision());
            case TimestampWithTimeZoneType timestamp -> zonedDateTime(unpackMillisUtc((long) value), 0, unpackZoneKey((long) value), timestamp.getPrecision());
            default -> throw new IllegalArgumentException("Not stored as text: " + type);
        };
    }

    static Object parse(Type type, String text)
    {
        Matcher parts = TEXT.matcher(text);
        checkArgument(parts.matches(), "Not a stored %s: %s", type, text);
        LocalTime time = LocalTime.parse(parts.group("time"));
        long picos = Long.parseLong(Strings.padEnd(Strings.nullToEmpty(parts.group("fraction")), PICOSECOND_DIGITS, '0'));
        ZoneOffset offset = ZoneOffset.of(requireNonNullElse(parts.group("offset"), "Z"));
        if (parts.group("date") == null) {
            long picosOfDay = time.toSecondOfDay() * PICOSECONDS_PER_SECOND + picos;
            int offsetMinutes = offset.getTotalSeconds() / 60;
            return switch (type) {
                case TimeWithTimeZoneType zoned when zoned.isShort() -> packTimeWithTimeZone(picosOfDay / PICOSECONDS_PER_NANOSECOND, offsetMinutes);
                case TimeWithTimeZoneType _ -> new LongTimeWithTimeZone(picosOfDay, offsetMinutes);
                default -> picosOfDay;
            };
        }
        long seconds = LocalDate.parse(parts.group("date")).toEpochSecond(time, offset);
        if (type instanceof TimestampWithTimeZoneType zoned) {
            TimeZoneKey zone = getTimeZoneKey(parts.group("zone"));
            LongTimestampWithTimeZone value = LongTimestampWithTimeZone.fromEpochSecondsAndFraction(seconds, picos, zone);
            return zoned.isShort() ? (Object) packDateTimeWithZone(value.getEpochMillis(), zone) : value;
        }
        return new LongTimestamp(seconds * 1_000_000 + picos / PICOSECONDS_PER_MICROSECOND, (int) (picos % PICOSECONDS_PER_MICROSECOND));
    }

    private static String zonedDateTime(long epochMillis, int picosOfMilli, TimeZoneKey zone, int precision)
    {
        ZoneOffset offset = zone.getZoneId().getRules().getOffset(Instant.ofEpochMilli(epochMillis));
        long picos = (long) floorMod(epochMillis, 1000) * PICOSECONDS_PER_MILLISECOND + picosOfMilli;
        return dateTime(floorDiv(epochMillis, 1000), picos, offset, precision) + offset + "[" + zone.getId() + "]";
    }

    private static String dateTime(long epochSeconds, long picos, ZoneOffset offset, int precision)
    {
        LocalDateTime local = LocalDateTime.ofEpochSecond(epochSeconds, 0, offset);
        return local.toLocalDate() + " " + timeOfDay(local.toLocalTime().toSecondOfDay() * PICOSECONDS_PER_SECOND + picos, precision);
    }

    private static String timeOfDay(long picosOfDay, int precision)
    {
        String fraction = Strings.padStart(Long.toString(picosOfDay % PICOSECONDS_PER_SECOND), PICOSECOND_DIGITS, '0').substring(0, precision);
        return ISO_LOCAL_TIME.format(LocalTime.ofSecondOfDay(picosOfDay / PICOSECONDS_PER_SECOND)) + (precision == 0 ? "" : "." + fraction);
    }
}
