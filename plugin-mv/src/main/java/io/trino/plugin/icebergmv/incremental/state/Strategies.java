package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Pruning;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.incremental.StateChoice;
import io.trino.plugin.icebergmv.incremental.StateDepth;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.incremental.WriteColumns;
import io.trino.plugin.icebergmv.incremental.pass.Ungrouping;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.Rule;
import io.trino.plugin.icebergmv.incremental.rule.Stability;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Supplier;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * Chooses how to maintain a query, by the operators at its top.
 */
public final class Strategies
{
    private Strategies() {}

    /**
     * @param stores by name
     * @param kept the names of the optional state, as {@link StateChoice} takes them
     * @param combinesPartialGroups whether the view's own groups count {@link PartialGroups}, and not the rows that the query aggregates
     * @param whyRecomputed the cause, if the strategy's technique is {@link Technique#GENERIC_AGGREGATE}
     */
    public record Choice(Strategy strategy, Map<String, OperatorStore> stores, Set<String> kept, boolean combinesPartialGroups, Supplier<Reason> whyRecomputed)
    {
        /**
         * Whether the state holds a sum and a count behind each average.
         */
        public boolean mergesGroups()
        {
            return strategy instanceof GroupMerge groups && groups.merges();
        }

        public OptionalInt groupRowsColumn()
        {
            if (strategy instanceof GroupMerge groups && groups.merges() && groups.ungrouping() == Ungrouping.Effect.NONE && !combinesPartialGroups) {
                return OptionalInt.of(groups.columns().position(groups.state().rows().column()));
            }
            return OptionalInt.empty();
        }

        /**
         * The rows that the view keeps the first of, if it merges into those.
         */
        public Optional<Relation> rankedRows()
        {
            return strategy instanceof RankMerge first ? Optional.of(first.ranking().input()) : Optional.empty();
        }
    }

    public static Choice choose(Project query, StateChoice state)
    {
        OperatorStores stores = new OperatorStores(state);
        if (state.depth() == StateDepth.BASIC) {
            return choose(query, state, stores, Optional.empty(), false);
        }
        stores.kept().add(StateChoice.EXTENDED);
        StorePlacement placement = new StorePlacement(stores);
        Relation placed = placement.place(Pruning.prune(LateProjections.of(query), query.columns()));
        Project root = placed instanceof Project project && project.columns().equals(query.columns()) ? project : Project.keeping(placed, query.columns());
        Optional<FirstRows> ranking = FirstRows.of(root).filter(placement::isSafe).filter(RankMerge::suits);
        return choose(stores.stores().isEmpty() ? query : root, state, stores, ranking, placement.splitsTopAggregate());
    }

    private static Choice choose(Project query, StateChoice state, OperatorStores stores, Optional<FirstRows> ranking, boolean combinesPartialGroups)
    {
        Relation pruned = Pruning.prune(query, query.columns());
        Top top = Top.of(pruned);
        Optional<Strategy> merging = Optional.empty();
        Supplier<Reason> whyRecomputed = () -> RecomputedGroups.NESTED;
        if (top.core() instanceof Aggregate && top.readsClock()) {
            whyRecomputed = () -> RecomputedGroups.CLOCK;
        }
        else if (top.core() instanceof Aggregate aggregate) {
            whyRecomputed = () -> RecomputedGroups.byCalls(aggregate);
            merging = GroupMerge.of(top, aggregate, state.depth())
                    .map(merge -> LateTimes.addTo(merge, state, stores.kept()))
                    .map(merge -> SpellingCounts.addTo(merge, state, stores.kept()))
                    .map(stores::withDistinctValues);
        }
        Strategy strategy = merging.or(() -> ranking.map(stores::rankMerge)).orElseGet(() -> withoutGroups(query, pruned, top));
        return new Choice(strategy, ImmutableMap.copyOf(stores.stores()), ImmutableSet.copyOf(stores.kept()), combinesPartialGroups, whyRecomputed);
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
        // What is computed from stores alone reads no source
        List<Relation> nodes = query.descendants().stream().filter(node -> !Derivation.scans(node).isEmpty()).toList();
        if (nodes.stream().anyMatch(Window.class::isInstance)) {
            return Technique.WINDOW_FUNCTION;
        }
        return nodes.stream().anyMatch(node -> node instanceof Aggregate aggregate && !aggregate.calls().isEmpty())
                ? Technique.GENERIC_AGGREGATE
                : Technique.ROW_BASED;
    }
}
