package io.trino.plugin.icebergmv.common.semantics;

import io.trino.spi.function.OperatorType;

import java.math.BigDecimal;

import static io.trino.spi.function.OperatorType.ADD;
import static io.trino.spi.function.OperatorType.DIVIDE;
import static io.trino.spi.function.OperatorType.MODULO;
import static io.trino.spi.function.OperatorType.MULTIPLY;
import static io.trino.spi.function.OperatorType.SUBTRACT;

/**
 * Trino's average of decimals, from their sum and count. It is rounded half away from zero, once,
 * whereas a division followed by a cast would round twice.
 */
public final class DecimalAverage
{
    /**
     * Builds expressions of exact numbers, as SQL or as a part of a plan.
     */
    public interface Arithmetic<T>
    {
        T constant(BigDecimal value);

        T apply(OperatorType operator, T left, T right);

        /**
         * Of a scalar built-in function with one argument.
         */
        T call(String function, T argument);

        T zeroIfLess(T left, T right, T otherwise);
    }

    private DecimalAverage() {}

    /**
     * The result has no digit beyond the scale, so a cast to the average's type is exact.
     */
    public static <T> T of(Arithmetic<T> numbers, T sum, T count, int scale)
    {
        T unit = numbers.constant(BigDecimal.ONE.movePointLeft(scale));
        T step = numbers.apply(MULTIPLY, count, unit);
        T remainder = numbers.apply(MODULO, sum, step);
        T truncated = numbers.apply(DIVIDE, numbers.apply(SUBTRACT, sum, remainder), count);
        T twiceTheRemainder = numbers.apply(MULTIPLY, numbers.call("abs", remainder), numbers.constant(BigDecimal.TWO));
        T unitsAwayFromZero = numbers.zeroIfLess(twiceTheRemainder, step, numbers.call("sign", sum));
        return numbers.apply(ADD, truncated, numbers.apply(MULTIPLY, unitsAwayFromZero, unit));
    }
}
