package io.trino.server.mv.workload;

import io.airlift.slice.Slice;
import io.trino.operator.scalar.JsonPath;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.TimeZoneKey;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;
import io.trino.sql.ir.Case;
import io.trino.sql.ir.Coalesce;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.IrExpressions.Comparison;

import java.math.BigDecimal;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.regex.Pattern;

import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isExactNumber;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isFloat;
import static io.trino.server.mv.expression.Expressions.builtinName;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.sql.ir.IrExpressions.matchComparison;

/**
 * Draws the line between the constants that say how a value is computed, which a shape keeps, and all others, which could be data.
 * A constant is kept only where both its place and its value are listed here.
 */
final class Structure
{
    private static final int MAX_SMALL_NUMBER = 100;
    private static final int MAX_ROUND_ZEROS = 9;
    private static final Set<Long> UNITS = Set.of(-1L, 0L, 1L, 10L, 100L, 1_000L, 1_000_000L, 1_000_000_000L, 24L, 60L, 3_600L, 86_400L, 1_024L, 1_048_576L);
    // The digits of the widths that BI tools give to the bins of a histogram
    private static final Set<String> ROUND_DIGITS = Set.of("1", "125", "2", "25", "3", "5", "75", "8");
    private static final Pattern TIME_UNIT = Pattern.compile("(?i)millisecond|second|minute|hour|day|week|month|quarter|year");
    private static final Pattern MYSQL_FORMAT = Pattern.compile("(?:%[a-zA-Z]|[-/:., TWQZ]|01|00?){1,30}+");
    private static final Pattern JODA_FORMAT = Pattern.compile("(?:[yYxwMdDEeHhmsSaZ]|[-/:., ]|'[TWQZ]'|01|00?){1,30}+");
    private static final Pattern JSON_PATH = Pattern.compile("\\$(?:\\.[a-zA-Z_]{1,40}\\d?|\\[\\d]){0,8}");
    private static final Pattern SEPARATOR = Pattern.compile("[\\p{Punct} ]?");

    private Structure() {}

    /**
     * The SQL of a constant that is an operand of the expression, if it may be kept.
     */
    static Optional<String> print(Constant constant, Expression parent, int position)
    {
        if (constant.value() == null) {
            return Optional.of("CAST(NULL AS %s)".formatted(constant.type().getDisplayName()));
        }
        if (constant.value() instanceof Slice text && constant.type() instanceof VarcharType && text.length() == 0) {
            return Optional.of("CAST('' AS %s)".formatted(constant.type().getDisplayName()));
        }
        Comparison comparison = matchComparison(parent);
        if (comparison != null) {
            boolean testsSign = comparison instanceof Comparison.LessThan || comparison instanceof Comparison.LessThanOrEqual;
            // A whole number is often a code, and the next query asks for another
            return number(constant, value -> value == 0 && (testsSign || hasFractions(constant.type())));
        }
        if (parent instanceof Case || parent instanceof Coalesce) {
            return constant.value() instanceof Boolean value ? Optional.of(value.toString()) : number(constant, value -> value >= -1 && value <= 1);
        }
        return switch (builtinName(parent)) {
            case "$operator$add", "$operator$subtract", "$operator$multiply", "greatest", "least" -> number(constant, UNITS::contains);
            case "$operator$divide", "$operator$modulo", "mod" -> number(constant, value -> UNITS.contains(value) || (position == 1 && isSmall(value)))
                    .or(() -> roundNumber(constant).filter(_ -> position == 1));
            case "width_bucket" -> number(constant, Structure::isSmall).or(() -> roundNumber(constant)).filter(_ -> position > 0);
            case "substr", "substring", "round", "truncate" -> number(constant, value -> position > 0 && isSmall(value));
            case "$operator$subscript", "element_at" -> number(constant, value -> parent.children().getFirst().type() instanceof ArrayType && isSmall(value));
            case "split_part" -> position == 1 ? text(constant, SEPARATOR.asMatchPredicate()) : number(constant, Structure::isSmall);
            case "date_trunc", "date_diff", "date_add" -> text(constant, value -> position == 0 && TIME_UNIT.matcher(value).matches());
            case "date_format", "date_parse" -> text(constant, value -> position == 1 && value.contains("%") && MYSQL_FORMAT.matcher(value).matches());
            case "format_datetime", "parse_datetime" -> text(constant, value -> position == 1 && JODA_FORMAT.matcher(value).matches());
            case "at_timezone", "with_timezone" -> text(constant, Structure::isZone);
            case "from_unixtime" -> text(constant, Structure::isZone).or(() -> number(constant, value -> position > 0 && isSmall(value)));
            case "json_extract_scalar" -> text(constant, value -> position == 1 && JSON_PATH.matcher(value).matches());
            default -> Optional.empty();
        };
    }

    static Optional<String> zero(Constant constant)
    {
        return number(constant, value -> value == 0);
    }

    private static Optional<String> number(Constant constant, LongPredicate isAllowed)
    {
        return decimal(constant, value -> value.scale() <= 0 && value.abs().doubleValue() < Long.MAX_VALUE && isAllowed.test(value.longValue()));
    }

    private static Optional<String> roundNumber(Constant constant)
    {
        return decimal(constant, value -> Math.abs(value.scale()) <= MAX_ROUND_ZEROS && ROUND_DIGITS.contains(value.unscaledValue().toString()));
    }

    private static Optional<String> decimal(Constant constant, Predicate<BigDecimal> isAllowed)
    {
        Type type = constant.type();
        if (constant.value() == null || (!isExactNumber(type) && !isFloat(type))) {
            return Optional.empty();
        }
        return Optional.of(String.valueOf(type.getObjectValue(constant.getValueAsBlock(), 0)))
                .filter(text -> Double.isFinite(Double.parseDouble(text)))
                .map(text -> new BigDecimal(text).stripTrailingZeros())
                .filter(isAllowed)
                .map(value -> type.equals(INTEGER) && value.signum() >= 0
                        ? value.toPlainString()
                        : "CAST(%s AS %s)".formatted(value.toPlainString(), type.getDisplayName()));
    }

    private static boolean hasFractions(Type type)
    {
        return isFloat(type) || (type instanceof DecimalType decimal && decimal.getScale() > 0);
    }

    private static Optional<String> text(Constant constant, Predicate<String> isAllowed)
    {
        Optional<String> text = switch (constant.value()) {
            case Slice value when constant.type() instanceof VarcharType -> Optional.of(value.toStringUtf8());
            case JsonPath path -> Optional.of(path.pattern());
            case null, default -> Optional.empty();
        };
        return text.filter(isAllowed).map(value -> "'" + value.replace("'", "''") + "'");
    }

    private static boolean isSmall(long value)
    {
        return value >= -MAX_SMALL_NUMBER && value <= MAX_SMALL_NUMBER;
    }

    private static boolean isZone(String text)
    {
        return TimeZoneKey.getTimeZoneKeys().stream().anyMatch(zone -> zone.getId().equalsIgnoreCase(text));
    }
}
