package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalar.Fragment;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.spi.type.TimestampWithTimeZoneType;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;

import static java.util.Locale.ENGLISH;

final class Clocks
{
    private static final DateTimeFormatter FORMAT = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSSSSS", ENGLISH).withZone(ZoneOffset.UTC);

    private Clocks() {}

    /**
     * What the function gave in a query that started at this time.
     */
    static Scalar valueAt(Scalar.Clock clock, ZonedDateTime start)
    {
        Instant instant = start.toInstant();
        if (clock.type() instanceof TimestampWithTimeZoneType zoned && zoned.getPrecision() < 3) {
            // Trino rounds these from whole milliseconds
            instant = instant.truncatedTo(ChronoUnit.MILLIS);
        }
        // Through UTC, since a local time can occur twice in its zone
        String zone = start.getZone().normalized().equals(ZoneOffset.UTC) ? "UTC" : start.getZone().getId();
        String sql = "CAST(TIMESTAMP '%s UTC' AT TIME ZONE %s AS %s)".formatted(FORMAT.format(instant), Sql.literal(zone), clock.type().getDisplayName());
        return new Fragment(ImmutableList.of(sql), ImmutableList.of(), clock.type(), Fragment.Kind.SAFE);
    }
}
