package io.trino.plugin.icebergmv.function;

import io.airlift.slice.Slice;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.function.AccumulatorStateFactory;
import io.trino.spi.function.AccumulatorStateMetadata;
import io.trino.spi.function.AccumulatorStateSerializer;
import io.trino.spi.function.GroupedAccumulatorState;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.function.Function;

import static io.airlift.slice.SizeOf.instanceSize;
import static io.airlift.slice.SizeOf.sizeOf;
import static io.airlift.slice.Slices.EMPTY_SLICE;
import static io.trino.spi.type.VarbinaryType.VARBINARY;

/**
 * A {@link Summary} for each group that has had a row.
 */
@AccumulatorStateMetadata(stateFactoryClass = SummaryState.Factory.class, stateSerializerClass = SummaryState.Serializer.class)
public class SummaryState
        implements GroupedAccumulatorState
{
    private static final int INSTANCE_SIZE = instanceSize(SummaryState.class);

    private Summary[] summaries = new Summary[1];
    private long summariesSize;
    private int group;
    private Slice received = EMPTY_SLICE;

    @Override
    public final void setGroupId(int groupId)
    {
        group = groupId;
    }

    @Override
    public final void ensureCapacity(int size)
    {
        if (size > summaries.length) {
            summaries = Arrays.copyOf(summaries, Math.max(size, summaries.length + summaries.length / 2));
        }
    }

    @Override
    public long getEstimatedSize()
    {
        return INSTANCE_SIZE + sizeOf(summaries) + summariesSize;
    }

    final int group()
    {
        return group;
    }

    /**
     * All of the group's rows, in a summary that the caller does not change.
     */
    @Nullable Summary result()
    {
        return get();
    }

    final @Nullable Summary get()
    {
        return summaries[group];
    }

    final <T extends Summary> T start(T summary)
    {
        summaries[group] = summary;
        summariesSize += summary.retainedSize();
        return summary;
    }

    final void countGrowth(long bytes)
    {
        summariesSize += bytes;
    }

    final void merge(SummaryState other, Function<Slice, Summary> deserialize)
    {
        merge(other.received, deserialize);
    }

    final void merge(Slice serialized, Function<Slice, Summary> deserialize)
    {
        Summary summary = summaries[group];
        if (summary == null) {
            start(deserialize.apply(serialized));
            return;
        }
        long before = summary.retainedSize();
        summary.merge(serialized);
        countGrowth(summary.retainedSize() - before);
    }

    /**
     * NULL for a group with no rows.
     */
    final void write(BlockBuilder out)
    {
        Summary summary = result();
        if (summary == null) {
            out.appendNull();
        }
        else {
            VARBINARY.writeSlice(out, summary.serialize());
        }
    }

    public static final class Factory
            implements AccumulatorStateFactory<SummaryState>
    {
        @Override
        public SummaryState createSingleState()
        {
            return new SummaryState();
        }

        @Override
        public SummaryState createGroupedState()
        {
            return new SummaryState();
        }
    }

    public static final class Serializer
            implements AccumulatorStateSerializer<SummaryState>
    {
        @Override
        public Type getSerializedType()
        {
            return VARBINARY;
        }

        @Override
        public void serialize(SummaryState state, BlockBuilder out)
        {
            state.write(out);
        }

        @Override
        public void deserialize(Block block, int index, SummaryState state)
        {
            state.received = VARBINARY.getSlice(block, index);
        }
    }
}
