package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Adds window functions that share one partitioning.
 */
public record Window(Relation input, List<Column> partition, Map<Column, Window.Over> calls)
        implements Relation
{
    /**
     * @param frame the whole frame clause
     * @param countsRows whether the frame is measured in rows, and so can split rows that sort alike
     */
    public record Over(Call call, boolean ignoreNulls, List<SortKey> order, Optional<Scalar> frame, boolean countsRows)
    {
        public static Over of(Call call, List<SortKey> order)
        {
            return new Over(call, false, order, Optional.empty(), false);
        }

        public List<Scalar> scalars()
        {
            return Relation.concat(Relation.concat(call.scalars(), SortKey.values(order)), frame.stream().toList());
        }
    }

    @Override
    public List<Column> columns()
    {
        return Relation.concat(input.columns(), calls.keySet());
    }

    @Override
    public List<Relation> inputs()
    {
        return ImmutableList.of(input);
    }

    @Override
    public Relation withInputs(List<Relation> replaced)
    {
        return new Window(replaced.getFirst(), partition, calls);
    }

    @Override
    public List<Scalar> scalars()
    {
        return Relation.concat(partition, calls.values().stream().flatMap(over -> over.scalars().stream()).toList());
    }
}
