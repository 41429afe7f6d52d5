package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.spi.type.Type;

import java.util.function.Function;

import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * What the formula of an {@link Accumulator.Kind} can read, for one group that a change touches.
 * The change can hold a row as both added and removed, though the group never had it.
 */
record AccumulatorMerge(Accumulator accumulator, GroupChanges changes, Function<Accumulator, Scalar> storedValues)
{
    Call call()
    {
        return accumulator.call();
    }

    Type type()
    {
        return accumulator.column().type();
    }

    /**
     * The accumulator's value before the change, or NULL for a new group.
     */
    Scalar stored()
    {
        return storedValues.apply(accumulator);
    }

    /**
     * The accumulator's call over the added rows.
     */
    Scalar ofAddedRows()
    {
        return changes.add(changes.added(call()), type());
    }

    /**
     * The accumulator's call over the removed rows.
     */
    Scalar ofRemovedRows()
    {
        return changes.add(changes.removed(call()), type());
    }

    /**
     * Whether the accumulator's count is above zero after the change.
     */
    Scalar hasValues()
    {
        return sql(BOOLEAN, "(? > 0)", accumulator.count().orElseThrow().merge(changes, storedValues).value());
    }
}
