package io.trino.plugin.icebergmv.function;

import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.function.AccumulatorStateFactory;
import io.trino.spi.function.AccumulatorStateMetadata;
import io.trino.spi.function.AccumulatorStateSerializer;
import io.trino.spi.function.GroupedAccumulatorState;
import io.trino.spi.type.Type;

import java.util.Arrays;

import static io.airlift.slice.SizeOf.instanceSize;
import static io.airlift.slice.SizeOf.sizeOf;
import static io.airlift.slice.Slices.EMPTY_SLICE;
import static io.trino.spi.type.VarbinaryType.VARBINARY;

/**
 * An exact sum for each group. Most sums fit two doubles, the second holding what the first rounded off, and those need no object.
 */
@AccumulatorStateMetadata(stateFactoryClass = ExactSumState.Factory.class, stateSerializerClass = ExactSumState.Serializer.class)
public final class ExactSumState
        implements GroupedAccumulatorState
{
    private static final int INSTANCE_SIZE = instanceSize(ExactSumState.class);
    private static final int PAIR_BYTES = 2 * Double.BYTES;

    private double[] pairs = new double[2];
    private ExactSum[] remainders = new ExactSum[1];
    private long remaindersSize;
    private int group;
    private Slice received = EMPTY_SLICE;

    @Override
    public void setGroupId(int groupId)
    {
        group = groupId;
    }

    @Override
    public void ensureCapacity(int size)
    {
        if (size > remainders.length) {
            remainders = Arrays.copyOf(remainders, Math.max(size, remainders.length + remainders.length / 2));
            pairs = Arrays.copyOf(pairs, 2 * remainders.length);
        }
    }

    @Override
    public long getEstimatedSize()
    {
        return INSTANCE_SIZE + sizeOf(pairs) + sizeOf(remainders) + remaindersSize;
    }

    void add(double value, int sign)
    {
        double signed = sign * value;
        double high = pairs[2 * group];
        double low = pairs[2 * group + 1];
        double newHigh = high + signed;
        double error = roundingError(high, signed, newHigh);
        double newLow = low + error;
        // NaN after an overflow, and for a value that is not finite
        if (roundingError(low, error, newLow) == 0) {
            pairs[2 * group] = newHigh;
            pairs[2 * group + 1] = newLow;
            return;
        }
        ExactSum remainder = takeRemainder();
        remainder.add(value, sign);
        remaindersSize += remainder.retainedSize();
    }

    void addProduct(double x, double y, int sign)
    {
        ExactSum remainder = takeRemainder();
        remainder.addProduct(x, y, sign);
        remaindersSize += remainder.retainedSize();
    }

    void merge(ExactSumState other)
    {
        add(other.received.getDouble(0), 1);
        add(other.received.getDouble(Double.BYTES), 1);
        if (other.received.length() > PAIR_BYTES) {
            ExactSum remainder = takeRemainder();
            remainder.addSerialized(other.received, PAIR_BYTES);
            remaindersSize += remainder.retainedSize();
        }
    }

    Slice total()
    {
        ExactSum total = new ExactSum();
        total.add(pairs[2 * group], 1);
        total.add(pairs[2 * group + 1], 1);
        if (remainders[group] != null) {
            total.addSerialized(remainders[group].serialize(0), 0);
        }
        return total.serialize(0);
    }

    /**
     * The caller changes it, and then counts its size again.
     */
    private ExactSum takeRemainder()
    {
        if (remainders[group] == null) {
            remainders[group] = new ExactSum();
        }
        else {
            remaindersSize -= remainders[group].retainedSize();
        }
        return remainders[group];
    }

    // Knuth's two-sum
    private static double roundingError(double left, double right, double sum)
    {
        double rightPart = sum - left;
        return (left - (sum - rightPart)) + (right - rightPart);
    }

    public static final class Factory
            implements AccumulatorStateFactory<ExactSumState>
    {
        @Override
        public ExactSumState createSingleState()
        {
            return new ExactSumState();
        }

        @Override
        public ExactSumState createGroupedState()
        {
            return new ExactSumState();
        }
    }

    public static final class Serializer
            implements AccumulatorStateSerializer<ExactSumState>
    {
        @Override
        public Type getSerializedType()
        {
            return VARBINARY;
        }

        @Override
        public void serialize(ExactSumState state, BlockBuilder out)
        {
            ExactSum remainder = state.remainders[state.group];
            Slice bytes = remainder == null ? Slices.allocate(PAIR_BYTES) : remainder.serialize(PAIR_BYTES);
            bytes.setDouble(0, state.pairs[2 * state.group]);
            bytes.setDouble(Double.BYTES, state.pairs[2 * state.group + 1]);
            VARBINARY.writeSlice(out, bytes);
        }

        @Override
        public void deserialize(Block block, int index, ExactSumState state)
        {
            state.received = VARBINARY.getSlice(block, index);
        }
    }
}
