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
 * An exact sum for each group. Most of it fits a few doubles, and only what does not needs an object.
 */
@AccumulatorStateMetadata(stateFactoryClass = ExactSumState.Factory.class, stateSerializerClass = ExactSumState.Serializer.class)
public final class ExactSumState
        implements GroupedAccumulatorState
{
    private static final int INSTANCE_SIZE = instanceSize(ExactSumState.class);
    // Below this, what a product rounds off may be too small for a double
    private static final double LEAST_SPLIT_PRODUCT = 0x1p-900;

    private final PairSums values = new PairSums();
    // Of what products rounded off. It stays empty for plain sums
    private final PairSums errors = new PairSums();
    private boolean hasErrors;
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
            values.ensureCapacity(remainders.length);
            errors.ensureCapacity(hasErrors ? remainders.length : 0);
        }
    }

    @Override
    public long getEstimatedSize()
    {
        return INSTANCE_SIZE + values.retainedSize() + errors.retainedSize() + sizeOf(remainders) + remaindersSize;
    }

    void add(double value, int sign)
    {
        if (!values.tryAdd(group, sign * value)) {
            addToRemainder(value, sign);
        }
    }

    void addProduct(double x, double y, int sign)
    {
        double product = x * y;
        if (Double.isFinite(product) && Math.abs(product) >= LEAST_SPLIT_PRODUCT) {
            add(product, sign);
            addError(sign * Math.fma(x, y, -product));
        }
        else if (x != 0 && y != 0) {
            ExactSum remainder = takeRemainder();
            remainder.addProduct(x, y, sign);
            remaindersSize += remainder.retainedSize();
        }
    }

    void merge(ExactSumState other)
    {
        Slice bytes = other.received;
        add(bytes.getDouble(1), 1);
        add(bytes.getDouble(1 + Double.BYTES), 1);
        int doubles = bytes.getByte(0);
        for (int i = 2; i < doubles; i++) {
            addError(bytes.getDouble(1 + i * Double.BYTES));
        }
        if (bytes.length() > 1 + doubles * Double.BYTES) {
            addSum(bytes, 1 + doubles * Double.BYTES);
        }
    }

    void addSum(Slice bytes, int offset)
    {
        ExactSum remainder = takeRemainder();
        remainder.addSerialized(bytes, offset);
        remaindersSize += remainder.retainedSize();
    }

    Slice total()
    {
        ExactSum total = new ExactSum();
        for (double part : doubles()) {
            total.add(part, 1);
        }
        if (remainders[group] != null) {
            total.addSerialized(remainders[group].serialize(0), 0);
        }
        return total.serialize(0);
    }

    /**
     * The number of doubles, those, and the remainder.
     */
    private Slice partial()
    {
        double[] doubles = doubles();
        int length = 1 + doubles.length * Double.BYTES;
        Slice bytes = remainders[group] == null ? Slices.allocate(length) : remainders[group].serialize(length);
        bytes.setByte(0, doubles.length);
        for (int i = 0; i < doubles.length; i++) {
            bytes.setDouble(1 + i * Double.BYTES, doubles[i]);
        }
        return bytes;
    }

    private double[] doubles()
    {
        return hasErrors
                ? new double[] {values.high(group), values.low(group), errors.high(group), errors.low(group)}
                : new double[] {values.high(group), values.low(group)};
    }

    private void addError(double error)
    {
        if (!hasErrors) {
            hasErrors = true;
            errors.ensureCapacity(remainders.length);
        }
        if (!errors.tryAdd(group, error)) {
            addToRemainder(error, 1);
        }
    }

    private void addToRemainder(double value, int sign)
    {
        ExactSum remainder = takeRemainder();
        remainder.add(value, sign);
        remaindersSize += remainder.retainedSize();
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
            VARBINARY.writeSlice(out, state.partial());
        }

        @Override
        public void deserialize(Block block, int index, ExactSumState state)
        {
            state.received = VARBINARY.getSlice(block, index);
        }
    }
}
