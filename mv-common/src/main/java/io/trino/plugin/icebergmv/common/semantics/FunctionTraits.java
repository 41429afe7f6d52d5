package io.trino.plugin.icebergmv.common.semantics;

import io.trino.spi.type.Type;

import java.util.EnumSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

import static io.trino.plugin.icebergmv.common.semantics.BuiltinFunctions.words;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.ANYTHING;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.CALLER;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.CLOCK;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.LANGUAGE;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.RANDOMNESS;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.TIME_ZONE;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.TODAY;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DateType.DATE;

/**
 * What is known of global scalar functions.
 */
public final class FunctionTraits
{
    // The parts of a pattern that print or read names or local digits
    private static final Pattern MYSQL_NAMES = Pattern.compile("%[abMWpr]");
    private static final Pattern JODA_NAMES = Pattern.compile("[EaGz]|MMM");
    private static final Pattern JODA_ZONE = Pattern.compile("[zZ]");
    private static final Pattern JODA_TWO_DIGIT_YEAR = Pattern.compile("(?<![xyY])(xx|yy|YY)(?![xyY])");
    private static final Pattern NOT_PLAIN_TEXT = Pattern.compile("%[-\\d$]*+[^s%]");

    // Trino marks few functions as never failing. Apart from its limit of 1 MB on a concatenation, no row can make these fail
    private static final Set<String> TOTAL = words("""
            $like ceil ceiling concat day day_of_week floor hour length lower month quarter substr substring trim upper week year""");
    private static final Set<String> TOTAL_WITHOUT_PARTS = words("greatest least");
    private static final Set<String> TOTAL_ON_FLOATS = words("abs round");

    // These fail only on a bad format or zone, and so for all rows or for none if that is a constant
    private static final Set<String> TOTAL_GIVEN_A_CONSTANT = words("at_timezone date_format format_datetime");

    private static final Set<String> BLIND_TO_SIGN_OF_ZERO = words("""
            $operator$add $operator$subtract $operator$multiply $operator$negation
            abs ceil ceiling floor is_finite is_infinite is_nan round truncate""");

    // Formatting is not among these: it rounds to milliseconds first, which can reach the next day
    private static final Map<Grain, Set<String>> FIELDS = Map.of(
            Grain.YEAR, words("year"),
            Grain.QUARTER, words("quarter"),
            Grain.MONTH, words("month last_day_of_month"),
            Grain.WEEK, words("week week_of_year year_of_week yow"),
            Grain.DAY, words("day day_of_month day_of_week dow day_of_year doy"),
            Grain.HOUR, words("hour"),
            Grain.MINUTE, words("minute"),
            Grain.SECOND, words("second"));

    private FunctionTraits() {}

    public static Set<Dependency> dependencies(Invocation call)
    {
        // A plugin can add overloads of a built-in name for its own types
        if (!TypeTraits.isKnown(call.resultType()) || !call.argumentTypes().stream().allMatch(TypeTraits::isKnown)) {
            return Set.of(ANYTHING);
        }
        String name = call.name();
        if (BuiltinFunctions.isPure(name)) {
            return Set.of();
        }
        if (BuiltinFunctions.READING_THE_CLOCK.contains(name)) {
            return Set.of(CLOCK, TIME_ZONE);
        }
        if (BuiltinFunctions.NON_DETERMINISTIC.contains(name)) {
            return Set.of(RANDOMNESS);
        }
        if (BuiltinFunctions.READING_THE_CALLER.contains(name)) {
            return Set.of(CALLER);
        }
        if (BuiltinFunctions.READING_SETTINGS_IN_PLUGINS.contains(name)) {
            return Set.of(TIME_ZONE, LANGUAGE);
        }
        return BuiltinFunctions.READING_SETTINGS.contains(name) ? settingsRead(call) : Set.of(ANYTHING);
    }

    /**
     * Whether some row can make the call itself fail, apart from its arguments.
     */
    public static boolean canFail(Invocation call)
    {
        String name = call.name();
        if (name.equals("date_trunc")) {
            boolean ofDate = call.resultType().equals(DATE);
            return call.constantText().apply(0).flatMap(Grain::named).filter(grain -> !ofDate || grain.compareTo(Grain.DAY) >= 0).isEmpty();
        }
        return !(TOTAL.contains(name) ||
                (TOTAL_WITHOUT_PARTS.contains(name) && !TypeTraits.hasParts(call.resultType())) ||
                (TOTAL_ON_FLOATS.contains(name) && TypeTraits.isFloat(call.resultType())) ||
                (TOTAL_GIVEN_A_CONSTANT.contains(name) && call.constantText().apply(1).isPresent()));
    }

    /**
     * Whether Trino marks the function as never failing, although it fails if its last argument is zero.
     */
    public static boolean failsOnZeroDespiteItsMark(String name)
    {
        return name.equals("mod");
    }

    /**
     * Whether equal floating-point arguments, such as 0.0 and -0.0, give equal results.
     */
    public static boolean isBlindToSignOfZero(String name)
    {
        return BLIND_TO_SIGN_OF_ZERO.contains(name);
    }

    /**
     * The period within which the function's result does not vary, if it takes a field of a date or time.
     */
    public static Optional<Grain> periodOfField(String name)
    {
        return FIELDS.entrySet().stream().filter(field -> field.getValue().contains(name)).map(Map.Entry::getKey).findFirst();
    }

    /**
     * Whether an integer can hold the result, though its type is bigint.
     */
    public static boolean fitsAnInteger(Invocation call)
    {
        boolean ofInterval = call.argumentTypes().stream().anyMatch(type -> type.getBaseName().startsWith("interval"));
        return call.resultType().equals(BIGINT) && (call.name().equals("length") || (periodOfField(call.name()).isPresent() && !ofInterval));
    }

    private static Set<Dependency> settingsRead(Invocation call)
    {
        Set<Dependency> read = EnumSet.noneOf(Dependency.class);
        Optional<Type> first = call.argumentTypes().stream().findFirst();
        boolean readsZone = switch (call.name()) {
            case "at_timezone", "$at_timezone", "date_format", "date_parse", "$format" -> false;
            case "from_unixtime" -> call.argumentTypes().size() == 1;
            case "format_datetime" -> first.filter(TypeTraits::isZoned).isEmpty() && mayHold(call, 1, JODA_ZONE);
            default -> true;
        };
        boolean readsLanguage = switch (call.name()) {
            case "date_format", "date_parse" -> mayHold(call, 1, MYSQL_NAMES);
            case "format_datetime", "parse_datetime" -> mayHold(call, 1, JODA_NAMES);
            case "$format" -> mayHold(call, 0, NOT_PLAIN_TEXT);
            default -> false;
        };
        if (readsZone) {
            read.add(TIME_ZONE);
        }
        if (readsLanguage) {
            read.add(LANGUAGE);
        }
        // A time of day has no date that would tell the zone's offset, and a year of two digits takes its century from this year
        if (TypeTraits.isTimeOfDay(call.resultType()) || (call.name().equals("parse_datetime") && mayHold(call, 1, JODA_TWO_DIGIT_YEAR))) {
            read.add(TODAY);
        }
        return read;
    }

    private static boolean mayHold(Invocation call, int position, Pattern part)
    {
        return call.constantText().apply(position).map(pattern -> part.matcher(pattern).find()).orElse(true);
    }
}
