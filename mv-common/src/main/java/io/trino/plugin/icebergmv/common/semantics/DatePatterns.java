package io.trino.plugin.icebergmv.common.semantics;

import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The period within which a formatted time does not vary, once it is rounded to milliseconds.
 * The language decides the names of fields only, and weeks are ISO weeks in every language.
 */
public final class DatePatterns
{
    private static final Map<Grain, String> MYSQL_FIELDS = Map.of(
            Grain.YEAR, "Yy",
            Grain.MONTH, "bcMm",
            Grain.WEEK, "vx",
            Grain.DAY, "adejW",
            Grain.HOUR, "HhIklp",
            Grain.MINUTE, "i",
            Grain.SECOND, "rSsT");
    private static final Map<Grain, String> JODA_FIELDS = Map.of(
            Grain.YEAR, "CGYy",
            Grain.MONTH, "M",
            Grain.WEEK, "wx",
            Grain.DAY, "DdEe",
            Grain.HOUR, "aHhKk",
            Grain.MINUTE, "m",
            Grain.SECOND, "s");

    private DatePatterns() {}

    /**
     * For {@code date_format}. Empty if the pattern has a fraction of a second, a letter that is not known, or no field.
     */
    public static Optional<Grain> ofMySql(String pattern)
    {
        StringBuilder letters = new StringBuilder();
        boolean escaped = false;
        for (char character : pattern.toCharArray()) {
            if (escaped && character != '%') {
                letters.append(character);
            }
            escaped = !escaped && character == '%';
        }
        return finest(letters.toString(), MYSQL_FIELDS);
    }

    /**
     * The same for {@code format_datetime}, whose letters for the zone are not known.
     */
    public static Optional<Grain> ofJoda(String pattern)
    {
        StringBuilder letters = new StringBuilder();
        boolean quoted = false;
        for (char character : pattern.toCharArray()) {
            if (character == '\'') {
                quoted = !quoted;
            }
            else if (!quoted && character <= 'z' && Character.isLetter(character)) {
                letters.append(character);
            }
        }
        return finest(letters.toString(), JODA_FIELDS);
    }

    private static Optional<Grain> finest(String letters, Map<Grain, String> fields)
    {
        if (!letters.chars().allMatch(letter -> fields.values().stream().anyMatch(known -> known.indexOf(letter) >= 0))) {
            return Optional.empty();
        }
        return Stream.of(Grain.values())
                .filter(grain -> letters.chars().anyMatch(letter -> fields.getOrDefault(grain, "").indexOf(letter) >= 0))
                .reduce(Grain::meet);
    }
}
