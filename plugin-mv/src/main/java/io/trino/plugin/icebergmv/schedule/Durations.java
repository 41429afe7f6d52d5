package io.trino.plugin.icebergmv.schedule;

import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Locale.ENGLISH;

/**
 * Reads a duration as people type it: '90s', '5 minutes', '1h30m', '1 hour and 30 min'.
 */
final class Durations
{
    static final Duration LONGEST = Duration.ofDays(3650);

    private static final Duration SHORTEST = Duration.ofMillis(100);
    private static final Pattern TERM = Pattern.compile("\\G,? ?(?:and )?(?<amount>\\d+(?:\\.\\d+)?|\\.\\d+) ?(?<unit>\\p{L}+)");

    private Durations() {}

    /**
     * @param text with its white space collapsed
     */
    static Duration parse(String text)
    {
        String lowerCase = text.toLowerCase(ENGLISH);
        Matcher term = TERM.matcher(lowerCase);
        double millis = 0;
        int end = 0;
        while (term.find() && (end > 0 || term.start("amount") == 0)) {
            millis += Double.parseDouble(term.group("amount")) * millisIn(term.group("unit"));
            end = term.end();
        }
        checkArgument(end > 0 && end == lowerCase.length(), "it is not a duration");
        checkArgument(millis >= SHORTEST.toMillis() && millis <= LONGEST.toMillis(), "it is out of range");
        return Duration.ofMillis(Math.round(millis));
    }

    private static double millisIn(String unit)
    {
        return switch (unit) {
            case "ns" -> 1e-6;
            case "us" -> 1e-3;
            case "ms", "msec", "msecs", "milli", "millis", "millisecond", "milliseconds" -> 1;
            case "s", "sec", "secs", "second", "seconds" -> Duration.ofSeconds(1).toMillis();
            case "m", "min", "mins", "minute", "minutes" -> Duration.ofMinutes(1).toMillis();
            case "h", "hr", "hrs", "hour", "hours" -> Duration.ofHours(1).toMillis();
            case "d", "day", "days" -> Duration.ofDays(1).toMillis();
            case "w", "wk", "wks", "week", "weeks" -> Duration.ofDays(7).toMillis();
            default -> throw new IllegalArgumentException("'%s' is not a unit of fixed length".formatted(unit));
        };
    }
}
