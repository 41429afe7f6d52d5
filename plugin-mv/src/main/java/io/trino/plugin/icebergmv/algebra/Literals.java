package io.trino.plugin.icebergmv.algebra;

import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static io.trino.spi.type.BigintType.BIGINT;

/**
 * Reads the constants that a user wrote in their plainest forms.
 */
public final class Literals
{
    private static final Pattern INTEGER = Pattern.compile("(?:CAST\\(|BIGINT '|\\()*(\\d{1,9})(?:'|\\)| AS bigint\\))*", Pattern.CASE_INSENSITIVE);
    private static final Pattern TEXT = Pattern.compile("'([^']*)'");

    private Literals() {}

    /**
     * Present for a number from zero to below a billion.
     */
    public static Optional<Integer> smallInteger(Scalar value)
    {
        return match(INTEGER, value).map(Integer::parseInt);
    }

    /**
     * Whether a condition equates two different strings.
     */
    public static boolean isContradiction(Scalar condition)
    {
        return condition instanceof Scalar.Equal(Scalar left, Scalar right)
                && match(TEXT, left).flatMap(one -> match(TEXT, right).map(other -> !one.equals(other))).orElse(false);
    }

    private static Optional<String> match(Pattern pattern, Scalar value)
    {
        if (!(value instanceof Scalar.Fragment fragment)) {
            return Optional.empty();
        }
        if (fragment.arguments().isEmpty()) {
            return Optional.of(pattern.matcher(fragment.text().getFirst())).filter(Matcher::matches).map(found -> found.group(1));
        }
        Scalar operand = fragment.arguments().getFirst();
        return widens(operand.type(), value.type()) && value.equals(Scalars.cast(operand, value.type())) ? match(pattern, operand) : Optional.empty();
    }

    private static boolean widens(Type from, Type to)
    {
        if (from instanceof VarcharType source && to instanceof VarcharType target) {
            return source.getLength().orElse(Integer.MAX_VALUE) <= target.getLength().orElse(Integer.MAX_VALUE);
        }
        return TypeTraits.isInteger(from) && to.equals(BIGINT);
    }
}
