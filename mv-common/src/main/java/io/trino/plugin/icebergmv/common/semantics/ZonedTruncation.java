package io.trino.plugin.icebergmv.common.semantics;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.zone.ZoneOffsetTransition;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * How {@code date_trunc} behaves in a zone whose clocks change. Where they change within a period, as Chatham's do at
 * a quarter to the hour, the start that it gives can lie in another period than the time itself.
 */
public final class ZonedTruncation
{
    // Each zone's rules have repeated with every order of weekdays by then
    private static final Instant LAST_CHECKED = Instant.parse("2120-01-01T00:00:00Z");

    // Zones and grains are few
    private static final Map<Map.Entry<ZoneId, Grain>, Boolean> KNOWN = new ConcurrentHashMap<>();

    private ZonedTruncation() {}

    /**
     * Whether, for every time, its truncation lies in the same period, and gives the same truncation to each coarser grain.
     */
    public static boolean isRegular(ZoneId zone, Grain grain)
    {
        return KNOWN.computeIfAbsent(Map.entry(zone, grain), _ -> changesOfClocks(zone).allMatch(time -> isRegularAt(time, grain)));
    }

    // A time whose period started under another offset is truncated as the first such time is
    private static Stream<ZonedDateTime> changesOfClocks(ZoneId zone)
    {
        return Stream.iterate(
                        zone.getRules().nextTransition(Instant.MIN),
                        change -> change != null && change.getInstant().isBefore(LAST_CHECKED),
                        change -> zone.getRules().nextTransition(change.getInstant()))
                .map(ZoneOffsetTransition::getInstant)
                .map(instant -> instant.atZone(zone));
    }

    private static boolean isRegularAt(ZonedDateTime time, Grain grain)
    {
        ZonedDateTime start = truncate(time, grain);
        return grain.floor(start.toLocalDateTime()).equals(grain.floor(time.toLocalDateTime())) &&
                Stream.of(Grain.values()).filter(grain::divides).allMatch(coarser -> truncate(start, coarser).equals(truncate(time, coarser)));
    }

    // Within a day Trino keeps the time's own offset. For a day or more it finds the local midnight
    private static ZonedDateTime truncate(ZonedDateTime time, Grain grain)
    {
        LocalDateTime start = grain.floor(time.toLocalDateTime());
        if (grain.compareTo(Grain.DAY) < 0) {
            return start.toInstant(time.getOffset()).atZone(time.getZone());
        }
        return ZonedDateTime.ofLocal(start, time.getZone(), time.getOffset());
    }
}
