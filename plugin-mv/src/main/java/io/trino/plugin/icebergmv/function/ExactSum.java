package io.trino.plugin.icebergmv.function;

import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.trino.spi.TrinoException;

import java.math.BigInteger;

import static io.airlift.slice.SizeOf.instanceSize;
import static io.airlift.slice.SizeOf.sizeOf;
import static io.trino.spi.StandardErrorCode.INVALID_FUNCTION_ARGUMENT;

/**
 * A sum of doubles, or of their products, with no rounding and no overflow: a fixed-point number that has only the digits that it needs.
 * <p>
 * A digit stands for 32 bits and is held in a long, so that most additions carry nothing.
 * Once carried, each fits a signed int. That form is unique, so equal sums are stored as the same bytes.
 */
final class ExactSum
{
    private static final int INSTANCE_SIZE = instanceSize(ExactSum.class);
    private static final int DIGIT_BITS = 32;
    private static final int FRACTION_BITS = 52;
    private static final int MANTISSA_BITS = FRACTION_BITS + 1;
    // An addition changes a digit by at most 2^52
    private static final int ADDITIONS_BETWEEN_CARRIES = 1000;
    // In place of the position of the lowest digit, which no product of doubles takes this far
    private static final byte NON_FINITE_MARK = Byte.MAX_VALUE;
    // Sums of products span under 140. Multiplying takes time by the square of the digits, and anyone can call the functions
    private static final int MAX_DIGITS = 160;
    private static final long[] NONE = {};

    private long[] digits = NONE;
    private int lowest;
    private int additions;
    private long nans;
    private long positiveInfinities;
    private long negativeInfinities;

    static ExactSum deserialize(Slice bytes)
    {
        ExactSum sum = new ExactSum();
        sum.addSerialized(bytes, 0);
        return sum;
    }

    /**
     * The sum of (x - mean of x) * (y - mean of y). No digit is lost to cancellation, so it is zero whenever x or y is constant.
     */
    static double comoment(long count, ExactSum x, ExactSum y, ExactSum products)
    {
        if (!x.isFinite() || !y.isFinite()) {
            return Double.NaN;
        }
        ExactSum rows = new ExactSum();
        rows.addScaled(count, 0);
        ExactSum scaled = new ExactSum();
        scaled.addProduct(rows, products, 1);
        scaled.addProduct(x, y, -1);
        return scaled.dividedBy(count);
    }

    /**
     * @param sign 1 to add the value, or -1 to take it back
     */
    void add(double value, int sign)
    {
        if (Double.isNaN(value)) {
            nans += sign;
        }
        else if (value == Double.POSITIVE_INFINITY) {
            positiveInfinities += sign;
        }
        else if (value == Double.NEGATIVE_INFINITY) {
            negativeInfinities += sign;
        }
        else {
            addScaled(sign * mantissa(value), exponent(value));
        }
    }

    /**
     * Leaves out a product with a factor that is not finite. The sums of the factors tell of those.
     */
    void addProduct(double x, double y, int sign)
    {
        if (!Double.isFinite(x) || !Double.isFinite(y)) {
            return;
        }
        long left = sign * mantissa(x);
        long right = mantissa(y);
        long low = left * right;
        long high = Math.multiplyHigh(left, right);
        int exponent = exponent(x) + exponent(y);
        addScaled(low & ((1L << MANTISSA_BITS) - 1), exponent);
        addScaled((high << (Long.SIZE - MANTISSA_BITS)) | (low >>> MANTISSA_BITS), exponent + MANTISSA_BITS);
    }

    void addSerialized(Slice bytes, int offset)
    {
        int position = offset;
        if (position < bytes.length() && bytes.getByte(position) == NON_FINITE_MARK) {
            nans += bytes.getLong(position + 1);
            positiveInfinities += bytes.getLong(position + 1 + Long.BYTES);
            negativeInfinities += bytes.getLong(position + 1 + 2 * Long.BYTES);
            position += 1 + 3 * Long.BYTES;
        }
        if (position == bytes.length()) {
            return;
        }
        int first = bytes.getByte(position);
        int count = (bytes.length() - position - 1) / Integer.BYTES;
        if (count > MAX_DIGITS) {
            throw new TrinoException(INVALID_FUNCTION_ARGUMENT, "An exact sum has at most %s digits, not %s".formatted(MAX_DIGITS, count));
        }
        cover(first, first + count);
        for (int i = 0; i < count; i++) {
            digits[first - lowest + i] += bytes.getInt(position + 1 + i * Integer.BYTES);
        }
        countAddition();
    }

    /**
     * The counts of values that are not finite, if there are any. Then, unless the rest is zero, the position of its lowest digit and its digits.
     *
     * @param offset how many bytes to leave free at the start
     */
    Slice serialize(int offset)
    {
        carry();
        int end = highestNonZeroBelow(digits.length) + 1;
        int start = 0;
        while (start < end && digits[start] == 0) {
            start++;
        }
        int position = offset + (isFinite() ? 0 : 1 + 3 * Long.BYTES);
        Slice bytes = Slices.allocate(position + (start == end ? 0 : 1 + (end - start) * Integer.BYTES));
        if (!isFinite()) {
            bytes.setByte(offset, NON_FINITE_MARK);
            bytes.setLong(offset + 1, nans);
            bytes.setLong(offset + 1 + Long.BYTES, positiveInfinities);
            bytes.setLong(offset + 1 + 2 * Long.BYTES, negativeInfinities);
        }
        if (start < end) {
            bytes.setByte(position, lowest + start);
            for (int i = start; i < end; i++) {
                bytes.setInt(position + 1 + (i - start) * Integer.BYTES, (int) digits[i]);
            }
        }
        return bytes;
    }

    /**
     * The nearest double. Like Trino's sum, it is never -0.0.
     */
    double round()
    {
        if (nans != 0 || (positiveInfinities != 0 && negativeInfinities != 0)) {
            return Double.NaN;
        }
        if (!isFinite()) {
            return positiveInfinities != 0 ? Double.POSITIVE_INFINITY : Double.NEGATIVE_INFINITY;
        }
        return dividedBy(1);
    }

    /**
     * Of a sum of whole numbers.
     */
    BigInteger whole()
    {
        carry();
        BigInteger sum = BigInteger.ZERO;
        for (int i = 0; i < digits.length; i++) {
            sum = sum.add(BigInteger.valueOf(digits[i]).shiftLeft((lowest + i) * DIGIT_BITS));
        }
        return sum;
    }

    long retainedSize()
    {
        return INSTANCE_SIZE + sizeOf(digits);
    }

    private boolean isFinite()
    {
        return nans == 0 && positiveInfinities == 0 && negativeInfinities == 0;
    }

    private double dividedBy(long divisor)
    {
        carry();
        int top = highestNonZeroBelow(digits.length);
        // Three digits hold more bits than a double. Those below them can only break a tie
        double first = digit(top) * 0x1p64;
        double second = digit(top - 1) * 0x1p32;
        double third = digit(top - 2) + 0.25 * Long.signum(digit(highestNonZeroBelow(top - 2)));
        double rough = first + second;
        double roundedOff = second - (rough - first);
        double leading = rough + (roundedOff + third);
        return Math.scalb(leading / divisor, (lowest + top - 2) * DIGIT_BITS) + 0.0;
    }

    private int digit(int index)
    {
        return index < 0 ? 0 : (int) digits[index];
    }

    private int highestNonZeroBelow(int end)
    {
        int index = end - 1;
        while (index >= 0 && digits[index] == 0) {
            index--;
        }
        return index;
    }

    private void addProduct(ExactSum left, ExactSum right, int sign)
    {
        left.carry();
        right.carry();
        for (int i = 0; i < left.digits.length; i++) {
            for (int j = 0; j < right.digits.length; j++) {
                addScaled(sign * left.digits[i] * right.digits[j], (left.lowest + i + right.lowest + j) * DIGIT_BITS);
            }
        }
    }

    /**
     * Adds value * 2^exponent. The value has at most 53 bits, unless the exponent is that of a digit.
     */
    private void addScaled(long value, int exponent)
    {
        if (value == 0) {
            return;
        }
        int position = Math.floorDiv(exponent, DIGIT_BITS);
        int shift = Math.floorMod(exponent, DIGIT_BITS);
        cover(position, position + 2);
        digits[position - lowest] += (value << shift) & 0xFFFF_FFFFL;
        digits[position - lowest + 1] += value >> (DIGIT_BITS - shift);
        countAddition();
    }

    private void countAddition()
    {
        additions++;
        if (additions == ADDITIONS_BETWEEN_CARRIES) {
            carry();
        }
    }

    private void carry()
    {
        long carried = 0;
        for (int i = 0; i < digits.length || carried != 0; i++) {
            cover(lowest + i, lowest + i + 1);
            long value = digits[i] + carried;
            digits[i] = (int) value;
            carried = (value - digits[i]) >> DIGIT_BITS;
        }
        additions = 0;
    }

    private void cover(int from, int toExclusive)
    {
        if (from < lowest || toExclusive > lowest + digits.length) {
            grow(from, toExclusive);
        }
    }

    private void grow(int from, int toExclusive)
    {
        if (digits.length == 0) {
            lowest = from;
        }
        int newLowest = Math.min(lowest, from);
        // With room for the upper half of a product, or a carry
        long[] grown = new long[Math.max(lowest + digits.length, toExclusive + 2) - newLowest];
        System.arraycopy(digits, 0, grown, lowest - newLowest, digits.length);
        digits = grown;
        lowest = newLowest;
    }

    private static long mantissa(double value)
    {
        long bits = Double.doubleToRawLongBits(value);
        long fraction = bits & ((1L << FRACTION_BITS) - 1);
        long magnitude = Math.getExponent(value) < Double.MIN_EXPONENT ? fraction : fraction | (1L << FRACTION_BITS);
        return bits < 0 ? -magnitude : magnitude;
    }

    private static int exponent(double value)
    {
        return Math.max(Math.getExponent(value), Double.MIN_EXPONENT) - FRACTION_BITS;
    }
}
