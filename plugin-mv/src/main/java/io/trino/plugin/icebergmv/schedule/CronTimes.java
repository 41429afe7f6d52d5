package io.trino.plugin.icebergmv.schedule;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import com.google.common.base.Splitter;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.List;
import java.util.Optional;

import static com.google.common.base.Preconditions.checkArgument;
import static java.time.ZoneOffset.UTC;
import static java.time.temporal.ChronoUnit.SECONDS;

/**
 * The times of a cron expression on the clocks of one zone. A time that the clocks skip comes when they jump, and one that they repeat
 * comes once. An expression for every hour follows the clocks through both.
 */
public final class CronTimes
{
    private static final CronParser PARSER = new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX));
    private static final int FIELDS = 5;

    private final ExecutionTime localTimes;
    private final ZoneRules zone;
    private final boolean isEveryHour;

    private CronTimes(List<String> fields, ZoneRules zone)
    {
        this.localTimes = ExecutionTime.forCron(PARSER.parse(String.join(" ", fields)));
        this.zone = zone;
        this.isEveryHour = List.of("*", "*/1", "0-23").contains(fields.get(1));
    }

    /**
     * @param text with its white space collapsed. The zone comes after the fields, or before them as in a crontab
     */
    static CronTimes parse(String text)
    {
        List<String> words = Splitter.on(' ').splitToList(text.replaceFirst("(?i)^(?:CRON_)?TZ=(\\S+) (.*)", "$2 $1"));
        checkArgument(words.size() == FIELDS || words.size() == FIELDS + 1, "it does not have five fields");
        ZoneRules zone = words.size() == FIELDS ? UTC.getRules() : zoneNamed(words.getLast());
        CronTimes times = new CronTimes(words.subList(0, FIELDS), zone);
        checkArgument(times.nextAfter(Instant.now()).isPresent(), "no such time ever comes");
        return times;
    }

    private static ZoneRules zoneNamed(String name)
    {
        String id = ZoneId.getAvailableZoneIds().stream().filter(name::equalsIgnoreCase).findFirst().orElse(name);
        try {
            return ZoneId.of(id).getRules();
        }
        catch (DateTimeException e) {
            throw new IllegalArgumentException("'%s' after the five fields is not a time zone".formatted(name), e);
        }
    }

    Optional<Instant> nextAfter(Instant time)
    {
        // The library's own handling of zones loses times, so it is asked about one offset at a time
        Instant after = time.truncatedTo(SECONDS);
        while (true) {
            Instant first = after.plusSeconds(1);
            ZoneOffset offset = zone.getOffset(first);
            ZoneOffsetTransition change = zone.nextTransition(after);
            boolean startsAtChange = change != null && change.getInstant().equals(first);
            if (startsAtChange && change.isGap() && !isEveryHour && hasTimeIn(change)) {
                return Optional.of(first);
            }
            Optional<LocalDateTime> local = nextLocalTime(LocalDateTime.ofInstant(after, offset));
            if (local.isEmpty()) {
                return Optional.empty();
            }
            Instant candidate = local.get().toInstant(offset);
            ZoneOffsetTransition end = zone.nextTransition(first);
            if (end != null && !candidate.isBefore(end.getInstant())) {
                after = end.getInstant().minusSeconds(1);
            }
            else if (!isEveryHour && !zone.getValidOffsets(local.get()).getFirst().equals(offset)) {
                after = candidate;
            }
            else {
                return Optional.of(candidate);
            }
        }
    }

    private boolean hasTimeIn(ZoneOffsetTransition gap)
    {
        return nextLocalTime(gap.getDateTimeBefore().minusSeconds(1)).filter(time -> time.isBefore(gap.getDateTimeAfter())).isPresent();
    }

    private Optional<LocalDateTime> nextLocalTime(LocalDateTime after)
    {
        return localTimes.nextExecution(after.atZone(UTC)).map(ZonedDateTime::toLocalDateTime);
    }
}
