package io.trino.plugin.icebergmv.common.semantics;

import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.OptionalInt;
import java.util.Set;

import static io.trino.plugin.icebergmv.common.semantics.BuiltinFunctions.words;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.DecimalType.createDecimalType;
import static io.trino.spi.type.Decimals.MAX_PRECISION;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.RealType.REAL;

/**
 * What is known of one call of an aggregate or window function.
 *
 * @param name of a global function, in lower case; any other name has no known trait
 */
public record AggregateTraits(String name, List<Type> argumentTypes)
{
    public static final double DEFAULT_STANDARD_ERROR = 0.023;
    public static final double LEAST_STANDARD_ERROR = 0.0040625;
    public static final double GREATEST_STANDARD_ERROR = 0.26;

    private static final Set<String> COUNTING = words("count count_if dense_rank rank row_number");
    private static final Set<String> IGNORING_ORDER = words("""
            bitwise_and_agg bitwise_or_agg bitwise_xor_agg bool_and bool_or count count_if cume_dist dense_rank every percent_rank rank""");
    private static final Set<String> LISTING = words("array_agg listagg");
    private static final Set<String> OVER_DISTINCT_HASHES = words("approx_distinct approx_set");
    private static final Set<String> PICKING = words("any_value arbitrary first_value lag last_value lead max min");
    private static final Set<String> SKIPPING_NULL_VALUES = words("approx_distinct approx_percentile approx_set bitwise_xor_agg tdigest_agg");
    private static final Set<String> ZERO_FOR_NO_ROWS = words("approx_distinct count count_if");
    private static final Set<String> TOTAL = words("""
            approx_set array_agg bitwise_and_agg bitwise_or_agg bool_and bool_or corr covar_pop covar_samp cume_dist every percent_rank
            geometric_mean regr_intercept regr_slope stddev stddev_pop stddev_samp var_pop var_samp variance""");

    /**
     * How the result over all rows follows from results over parts of them.
     */
    public enum Split
    {
        COUNT,
        /**
         * A count of the rows on which the argument is true.
         */
        COUNT_IF,
        SUM,
        /**
         * A sum and a count.
         */
        AVERAGE,
        MINIMUM,
        MAXIMUM,
        /**
         * The function itself over the parts' results, though it is no minimum or maximum.
         */
        ITSELF,
        NONE,
    }

    public AggregateTraits
    {
        argumentTypes = List.copyOf(argumentTypes);
    }

    /**
     * The type in which Trino adds up values of this one.
     */
    public static Type sumType(Type type)
    {
        if (type instanceof DecimalType decimal) {
            return createDecimalType(MAX_PRECISION, decimal.getScale());
        }
        if (TypeTraits.isInteger(type)) {
            return BIGINT;
        }
        return type.equals(REAL) ? DOUBLE : type;
    }

    /**
     * Whether approx_distinct accepts it.
     */
    public static boolean isStandardError(double error)
    {
        return error >= LEAST_STANDARD_ERROR && error <= GREATEST_STANDARD_ERROR;
    }

    public Split split()
    {
        if (name.equals("count")) {
            return Split.COUNT;
        }
        // With a second argument, min and max give that many values, repeated ones included
        if (argumentTypes.size() != 1) {
            return Split.NONE;
        }
        return switch (name) {
            case "count_if" -> Split.COUNT_IF;
            case "sum" -> Split.SUM;
            case "avg" -> Split.AVERAGE;
            case "min", "bool_and", "every" -> Split.MINIMUM;
            case "max", "bool_or" -> Split.MAXIMUM;
            case "any_value", "arbitrary", "bitwise_and_agg", "bitwise_or_agg" -> Split.ITSELF;
            default -> Split.NONE;
        };
    }

    /**
     * Whether it gives the same for a value as for many copies of it, and for its own results as for their inputs.
     */
    public boolean isIdempotent()
    {
        return split() == Split.MINIMUM || split() == Split.MAXIMUM || split() == Split.ITSELF;
    }

    /**
     * Whether repeated values make no difference, provided that they are identical and not only equal.
     */
    public boolean ignoresIdenticalCopies()
    {
        return isIdempotent() || OVER_DISTINCT_HASHES.contains(name);
    }

    /**
     * Whether it has one argument, and a row on which that is NULL makes no difference.
     */
    public boolean ignoresNulls()
    {
        return argumentTypes.size() == 1 && (split() != Split.NONE || isExactFloatSum());
    }

    /**
     * Whether {@link StateFunctions#ROUND_SUM} turns the result into the sum of the argument, but into zero where that is NULL.
     */
    public boolean isExactFloatSum()
    {
        return name.equals(StateFunctions.EXACT_SUM) && argumentTypes.equals(List.of(DOUBLE));
    }

    /**
     * Whether a row on which the first argument is NULL makes no difference, whatever the others are.
     */
    public boolean skipsNullValues()
    {
        return ignoresNulls() || SKIPPING_NULL_VALUES.contains(name) || StateFunctions.SKIPPING_NULL_VALUES.contains(name)
                || Statistic.named(name).isPresent();
    }

    /**
     * Whether any order of the rows gives an identical result.
     */
    public boolean ignoresOrder()
    {
        if (IGNORING_ORDER.contains(name) || StateFunctions.IGNORING_ORDER.contains(name)) {
            return true;
        }
        return switch (split()) {
            case SUM -> TypeTraits.isExactNumber(argumentTypes.getFirst());
            // Trino adds integers up as doubles, which only the small ones survive
            case AVERAGE -> TypeTraits.isExactNumber(argumentTypes.getFirst()) && !argumentTypes.getFirst().equals(BIGINT);
            default -> takesExtremes() && TypeTraits.equalMeansIdentical(argumentTypes.getFirst());
        };
    }

    /**
     * Whether the order of the rows decides no more than rounding, or which of several equal values is given.
     */
    public boolean ignoresOrderButForRounding()
    {
        return ignoresOrder() || takesExtremes() || split() == Split.SUM || split() == Split.AVERAGE;
    }

    /**
     * Whether it gives the least or greatest values of its first argument, with any one standing for those that equal it.
     */
    public boolean takesExtremes()
    {
        return name.equals("min") || name.equals("max");
    }

    /**
     * Whether it gives the values of its first argument in the order of the rows.
     */
    public boolean listsValues()
    {
        return LISTING.contains(name);
    }

    /**
     * Whether the result is at most the number of rows.
     */
    public boolean countsRows()
    {
        return COUNTING.contains(name);
    }

    /**
     * Whether the result is one of the values of its only argument.
     */
    public boolean picksAValue()
    {
        return PICKING.contains(name) && argumentTypes.size() == 1;
    }

    public boolean isZeroForNoRows()
    {
        return ZERO_FOR_NO_ROWS.contains(name);
    }

    /**
     * The position of the argument by which a window function counts rows, and which must not be NULL or out of range.
     */
    public OptionalInt offsetArgument()
    {
        return switch (name) {
            case "ntile" -> OptionalInt.of(0);
            case "lag", "lead", "nth_value" -> argumentTypes.size() > 1 ? OptionalInt.of(1) : OptionalInt.empty();
            default -> OptionalInt.empty();
        };
    }

    /**
     * As {@link #canFail}, leaving aside the sums that take billions of rows to overflow.
     */
    public boolean canFailBelowBillionsOfRows()
    {
        if ((split() == Split.SUM || split() == Split.AVERAGE) && TypeTraits.isExactNumber(argumentTypes.getFirst())) {
            return split() == Split.SUM && (argumentTypes.getFirst().equals(BIGINT) || TypeTraits.isWideDecimal(argumentTypes.getFirst()));
        }
        return canFail();
    }

    /**
     * Whether some rows can make the call itself fail, apart from its arguments.
     */
    public boolean canFail()
    {
        // A further argument is a count, an offset or an error bound, which a row can put out of range
        return !(TOTAL.contains(name) || countsRows() || picksAValue() || switch (name) {
            case "min_by", "max_by" -> argumentTypes.size() == 2;
            case "approx_distinct" -> argumentTypes.size() == 1;
            case StateFunctions.EXACT_SUM, StateFunctions.RANKING, StateFunctions.RANKING_BY -> true;
            case "sum", "avg" -> TypeTraits.isFloat(argumentTypes.getFirst());
            default -> false;
        });
    }
}
