package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Pruning;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.incremental.WriteColumns;
import io.trino.plugin.icebergmv.incremental.rule.Rule;
import io.trino.plugin.icebergmv.incremental.rule.Stability;

import java.util.List;
import java.util.function.Supplier;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * Chooses how to maintain a query, by the operators at its top.
 */
public final class Strategies
{
    private Strategies() {}

    /**
     * @param whyRecomputed the cause, if the strategy's technique is {@link Technique#GENERIC_AGGREGATE}
     */
    public record Choice(Strategy strategy, Supplier<Reason> whyRecomputed) {}

    public static Choice choose(Project query)
    {
        Relation pruned = Pruning.prune(query, query.columns());
        Top top = Top.of(pruned);
        if (!(top.core() instanceof Aggregate aggregate)) {
            return new Choice(withoutGroups(query, pruned, top), () -> RecomputedGroups.NESTED);
        }
        if (top.readsClock()) {
            return new Choice(withoutGroups(query, pruned, top), () -> RecomputedGroups.CLOCK);
        }
        Strategy strategy = GroupMerge.of(top, aggregate).orElseGet(() -> withoutGroups(query, pruned, top));
        return new Choice(strategy, () -> RecomputedGroups.byCalls(aggregate));
    }

    private static Strategy withoutGroups(Project query, Relation pruned, Top top)
    {
        if (top.hasWindow() || top.core() instanceof Aggregate) {
            return SliceRecompute.of(query, Rule.of(query.input()).sliceKeys(), top.hasWindow() ? Technique.WINDOW_FUNCTION : Technique.GENERIC_AGGREGATE);
        }
        if (RowMerge.suits(pruned)) {
            return new RowMerge(pruned, WriteColumns.withHiddenRows(pruned.columns()), nestedTechnique(pruned));
        }
        return SliceRecompute.of(query, sliceKeys(query), nestedTechnique(pruned));
    }

    private static List<Scalar> sliceKeys(Project query)
    {
        List<Scalar> natural = Rule.of(query.input()).sliceKeys();
        Stability stability = Stability.of(query.input());
        if (!natural.isEmpty() || stability.breaksTies()) {
            return natural;
        }
        return stability.stableAmong(query.scalars()).stream().filter(value -> Equality.isMatchable(value.type())).collect(toImmutableList());
    }

    private static Technique nestedTechnique(Relation query)
    {
        List<Relation> nodes = query.descendants();
        if (nodes.stream().anyMatch(Window.class::isInstance)) {
            return Technique.WINDOW_FUNCTION;
        }
        return nodes.stream().anyMatch(node -> node instanceof Aggregate aggregate && !aggregate.calls().isEmpty())
                ? Technique.GENERIC_AGGREGATE
                : Technique.ROW_BASED;
    }
}
