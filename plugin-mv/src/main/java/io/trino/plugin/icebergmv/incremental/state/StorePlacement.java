package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Correlation;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Limit;
import io.trino.plugin.icebergmv.algebra.Pushdown;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.algebra.Stored;
import io.trino.plugin.icebergmv.algebra.Subquery;
import io.trino.plugin.icebergmv.algebra.Values;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.incremental.SourceFacts;
import io.trino.plugin.icebergmv.incremental.pass.Ungrouping;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.Failures;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Walks a query, and puts a {@link Stored} node in the place of each operator that gets a store.
 * The aggregate or the ranking at its top gets none, since the view's own rows hold its state.
 */
final class StorePlacement
{
    private final OperatorStores stores;
    private final Correlation correlation = new Correlation();
    // The nodes whose state the view itself holds, or a ranking that starts above them
    private final Set<Relation> taken = Sets.newIdentityHashSet();
    private final Set<Column> unsafePlaces = new HashSet<>();
    private boolean splitsTopAggregate;

    StorePlacement(OperatorStores stores)
    {
        this.stores = stores;
    }

    /**
     * @param query pruned
     */
    Relation place(Relation query)
    {
        Top top = Top.of(query);
        Optional<FirstRows> ranking = FirstRows.of(query);
        boolean endsInGroups = top.core() instanceof Aggregate && !top.readsClock() && Presentation.suits(top.steps());
        if (endsInGroups && !(ranking.filter(first -> first.partition().isEmpty()).isPresent() && stores.storesRankedGroups())) {
            taken.add(top.core());
            taken.addAll(top.steps());
            return visit(query, Surroundings.NONE);
        }
        ranking.ifPresent(this::take);
        return visit(query, Surroundings.NONE.where(endsInGroups, false));
    }

    private void take(FirstRows ranking)
    {
        Top.of(ranking.query()).steps().reversed().stream().takeWhile(step -> step != ranking.input()).forEach(taken::add);
    }

    /**
     * Whether ranking all partitions raises no error that the placed query is spared.
     */
    boolean isSafe(FirstRows ranking)
    {
        return !unsafePlaces.contains(ranking.place());
    }

    /**
     * Whether the aggregate at the top of the placed query reads {@link PartialGroups}.
     */
    boolean splitsTopAggregate()
    {
        return splitsTopAggregate;
    }

    private Relation visit(Relation node, Surroundings around)
    {
        if (Derivation.scans(node).isEmpty()) {
            return node;
        }
        // As for one input of a union that a constant column selects from
        if (around.ruleOutEveryRow() && node instanceof Aggregate) {
            return new Values(node.columns(), List.of());
        }
        return switch (node) {
            case Aggregate aggregate -> aggregate(aggregate, around);
            case Subquery subquery -> subquery((Subquery) visitInputs(subquery, around));
            case Window window -> window(window, around);
            case Filter _, Limit _ when !taken.contains(node) && correlation.isClosed(node) && FirstRows.of(node).isPresent() -> ranking(node, around);
            case Limit _ when !taken.contains(node) -> visitInputs(node, around.where(true, true));
            default -> visitInputs(node, around);
        };
    }

    private Relation visitInputs(Relation node, Surroundings around)
    {
        return node.withInputs(IntStream.range(0, node.inputs().size()).mapToObj(i -> visit(node.inputs().get(i), around.below(node, i))).toList());
    }

    private Relation aggregate(Aggregate aggregate, Surroundings around)
    {
        // Groups that are taken out need no store
        Aggregate placed = Ungrouping.below(aggregate).isPresent() ? aggregate : (Aggregate) visitInputs(aggregate, around);
        Function<Aggregate, Relation> place = taken.contains(aggregate) ? groups -> groups : groups -> storeGroups(groups, around);
        for (PartialGroups partial : PartialGroups.of(placed)) {
            // The query computes nothing for the rows that the join drops
            Optional<Relation> groups = Failures.expressionCanFail(partial.partial()) ? Optional.empty() : stores.ofPartialGroups(partial);
            if (groups.isPresent()) {
                splitsTopAggregate |= taken.contains(aggregate);
                return partial.over(groups.get(), place);
            }
        }
        return place.apply(placed);
    }

    private Relation storeGroups(Aggregate aggregate, Surroundings around)
    {
        Surroundings ofKeys = around.below(aggregate, 0);
        if (ofKeys.maySpare(aggregate)) {
            return aggregate;
        }
        Aggregate narrowed = new Aggregate(Pushdown.filter(aggregate.input(), ofKeys.conditions()), aggregate.keys(), aggregate.calls());
        Predicate<SourceFacts> pays = facts -> around.isReadWhole() || Payoff.hasManyRowsPerKey(facts, aggregate.input(), aggregate.keys());
        return stores.ofGroups(narrowed, ofKeys.doubted().isEmpty(), pays).orElse(aggregate);
    }

    private Relation window(Window window, Surroundings around)
    {
        Surroundings ofPartition = around.below(window, 0);
        if (ofPartition.maySpare(window)) {
            unsafePlaces.addAll(window.calls().keySet());
        }
        return window.withInputs(List.of(Pushdown.filter(visit(window.input(), ofPartition), ofPartition.conditions())));
    }

    private Relation ranking(Relation node, Surroundings around)
    {
        take(FirstRows.of(node).orElseThrow());
        Relation placed = visitInputs(node, around);
        return FirstRows.of(placed)
                .filter(ranking -> isSafe(ranking) && ranking.above().stream().flatMap(step -> step.scalars().stream()).noneMatch(Scalar::canFail))
                .filter(ranking -> Payoff.tables(ranking.input()).findAny().isPresent())
                .flatMap(ranking -> stores.ofFirstRows(
                        ranking,
                        around.doubted().isEmpty(),
                        facts -> around.isCombined() || around.isReadWhole() || Payoff.hasManyRowsPerKey(facts, ranking.input(), ranking.partition())))
                .orElse(placed);
    }

    private Relation subquery(Subquery subquery)
    {
        if (!correlation.isClosed(subquery) || Payoff.tables(subquery.query()).findAny().isEmpty()) {
            return subquery;
        }
        if (correlation.isClosed(subquery.query())) {
            return subquery.isScalar()
                    ? subquery
                    : SubqueryForms.ofUncorrelated(subquery, total -> storeGroups(total, Surroundings.READ_WHOLE), this::subquery).orElse(subquery);
        }
        Function<Aggregate, Optional<Relation>> store = groups -> storeLookedUp(subquery.input(), groups);
        return SubqueryForms.ofKeyLookup(subquery, store).or(() -> SubqueryForms.ofCorrelatedAggregate(subquery, store)).orElse(subquery);
    }

    private Optional<Relation> storeLookedUp(Relation outer, Aggregate groups)
    {
        // The query computes nothing for the keys that no outer row has
        if (Failures.expressionCanFail(groups)) {
            return Optional.empty();
        }
        // Outer rows of the same table are read by those keys in any case
        return stores.ofGroups(groups, true, facts -> Payoff.hasManyRowsPerKey(facts, groups.input(), groups.keys())
                && Derivation.scans(outer).stream().map(Scan::table).noneMatch(Payoff.largestTable(facts, groups)::equals));
    }
}
