package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits;

import java.util.List;

import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.and;

/**
 * A call of an aggregate or window function.
 *
 * @param function a built-in function's own lower-case name, or a quoted and qualified one
 * @param filter {@link Scalars#TRUE} if there is none
 */
public record Call(String function, List<Scalar> arguments, boolean distinct, Scalar filter, List<SortKey> order)
{
    public static Call of(String function, Scalar... arguments)
    {
        return new Call(function, ImmutableList.copyOf(arguments), false, TRUE, ImmutableList.of());
    }

    public Call where(Scalar condition)
    {
        return new Call(function, arguments, distinct, and(filter, condition), order);
    }

    public Call withArguments(List<Scalar> replaced)
    {
        return new Call(function, replaced, distinct, filter, order);
    }

    public AggregateTraits traits()
    {
        return new AggregateTraits(function, arguments.stream().map(Scalar::type).toList());
    }

    public List<Scalar> scalars()
    {
        return ImmutableList.<Scalar>builder().addAll(arguments).add(filter).addAll(SortKey.values(order)).build();
    }
}
