package io.trino.plugin.icebergmv.common.semantics;

import io.trino.spi.function.OperatorType;

import java.util.List;
import java.util.Optional;

import static io.trino.plugin.icebergmv.common.semantics.Statistic.Factor.LOGARITHM_OF_X;
import static io.trino.plugin.icebergmv.common.semantics.Statistic.Factor.X;
import static io.trino.plugin.icebergmv.common.semantics.Statistic.Factor.Y;
import static io.trino.spi.function.OperatorType.DIVIDE;
import static io.trino.spi.function.OperatorType.MULTIPLY;
import static io.trino.spi.function.OperatorType.SUBTRACT;

/**
 * The functions that follow from exact sums of floating-point numbers and of their products. Each takes the last steps as Trino's own does,
 * and so is NULL, NaN or infinite where that is.
 */
public enum Statistic
{
    SUM,
    AVERAGE,
    GEOMETRIC_MEAN,
    SAMPLE_COVARIANCE,
    POPULATION_COVARIANCE,
    SAMPLE_DEVIATION,
    POPULATION_DEVIATION,
    CORRELATION,
    SLOPE,
    INTERCEPT;

    /**
     * Y is the first argument and X the last, so a function of one argument has them equal.
     */
    public enum Factor
    {
        X,
        Y,
        LOGARITHM_OF_X,
    }

    /**
     * Builds expressions over the rows on which no argument is NULL, as SQL or as a part of a plan.
     */
    public interface Sums<T>
    {
        T rows();

        /**
         * The {@link StateFunctions#EXACT_SUM} of one factor, or of the product of two.
         */
        T exactSum(Factor... factors);

        T one();

        /**
         * In double precision.
         */
        T apply(OperatorType operator, T left, T right);

        /**
         * Of a global scalar function that gives a double.
         */
        T call(String function, List<T> arguments);

        T ifRowsAbove(int least, T value);

        T ifFinite(T value);
    }

    public static Optional<Statistic> named(String function)
    {
        return Optional.ofNullable(switch (function) {
            case "sum" -> SUM;
            case "avg" -> AVERAGE;
            case "geometric_mean" -> GEOMETRIC_MEAN;
            case "covar_samp", "var_samp", "variance" -> SAMPLE_COVARIANCE;
            case "covar_pop", "var_pop" -> POPULATION_COVARIANCE;
            case "stddev", "stddev_samp" -> SAMPLE_DEVIATION;
            case "stddev_pop" -> POPULATION_DEVIATION;
            case "corr" -> CORRELATION;
            case "regr_slope" -> SLOPE;
            case "regr_intercept" -> INTERCEPT;
            default -> null;
        });
    }

    /**
     * Stored state has its sums in the order in which this asks for them.
     */
    public <T> T of(Sums<T> sums)
    {
        return switch (this) {
            case SUM -> sums.ifRowsAbove(0, rounded(sums, X));
            case AVERAGE -> sums.ifRowsAbove(0, mean(sums, X));
            case GEOMETRIC_MEAN -> sums.ifRowsAbove(0, sums.call("exp", List.of(mean(sums, LOGARITHM_OF_X))));
            case SAMPLE_COVARIANCE -> sums.ifRowsAbove(1, sums.apply(DIVIDE, comoment(sums, X, Y), sums.apply(SUBTRACT, sums.rows(), sums.one())));
            case POPULATION_COVARIANCE -> sums.ifRowsAbove(0, sums.apply(DIVIDE, comoment(sums, X, Y), sums.rows()));
            case SAMPLE_DEVIATION -> root(sums, SAMPLE_COVARIANCE.of(sums));
            case POPULATION_DEVIATION -> root(sums, POPULATION_COVARIANCE.of(sums));
            case CORRELATION -> sums.ifFinite(sums.apply(
                    DIVIDE,
                    sums.apply(DIVIDE, comoment(sums, X, Y), root(sums, comoment(sums, X, X))),
                    root(sums, comoment(sums, Y, Y))));
            case SLOPE -> sums.ifFinite(slope(sums));
            case INTERCEPT -> sums.ifFinite(sums.apply(SUBTRACT, mean(sums, Y), sums.apply(MULTIPLY, slope(sums), mean(sums, X))));
        };
    }

    private static <T> T slope(Sums<T> sums)
    {
        return sums.apply(DIVIDE, comoment(sums, X, Y), comoment(sums, X, X));
    }

    private static <T> T root(Sums<T> sums, T value)
    {
        return sums.call("sqrt", List.of(value));
    }

    private static <T> T mean(Sums<T> sums, Factor factor)
    {
        return sums.apply(DIVIDE, rounded(sums, factor), sums.rows());
    }

    private static <T> T rounded(Sums<T> sums, Factor factor)
    {
        return sums.call(StateFunctions.ROUND_SUM, List.of(sums.exactSum(factor)));
    }

    private static <T> T comoment(Sums<T> sums, Factor left, Factor right)
    {
        return sums.call(StateFunctions.COMOMENT, List.of(sums.rows(), sums.exactSum(left), sums.exactSum(right), sums.exactSum(left, right)));
    }
}
