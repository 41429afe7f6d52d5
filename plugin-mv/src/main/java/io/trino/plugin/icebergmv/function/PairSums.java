package io.trino.plugin.icebergmv.function;

import java.util.Arrays;

import static io.airlift.slice.SizeOf.sizeOf;

/**
 * For each group, a sum as two doubles, of which the second holds what the first rounded off.
 */
final class PairSums
{
    private double[] pairs = new double[2];

    void ensureCapacity(int groups)
    {
        if (pairs.length < 2 * groups) {
            pairs = Arrays.copyOf(pairs, 2 * groups);
        }
    }

    /**
     * Adds the value only if nothing is lost, and so never one that is not finite.
     */
    boolean tryAdd(int group, double value)
    {
        double high = high(group);
        double low = low(group);
        double newHigh = high + value;
        double error = roundingError(high, value, newHigh);
        double newLow = low + error;
        // NaN after an overflow
        if (roundingError(low, error, newLow) != 0) {
            return false;
        }
        pairs[2 * group] = newHigh;
        pairs[2 * group + 1] = newLow;
        return true;
    }

    double high(int group)
    {
        return pairs[2 * group];
    }

    double low(int group)
    {
        return pairs[2 * group + 1];
    }

    long retainedSize()
    {
        return sizeOf(pairs);
    }

    // Knuth's two-sum
    private static double roundingError(double left, double right, double sum)
    {
        double rightPart = sum - left;
        return (left - (sum - rightPart)) + (right - rightPart);
    }
}
