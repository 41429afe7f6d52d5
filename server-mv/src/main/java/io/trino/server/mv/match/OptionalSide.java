package io.trino.server.mv.match;

import com.google.common.base.Suppliers;
import com.google.common.collect.Maps;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.plugin.icebergmv.common.semantics.AggregateTraits.Split;
import io.trino.server.mv.expression.Columns;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.expression.Translator;
import io.trino.server.mv.match.LeafMappings.LeafMapping;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.Grouping;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.sql.ir.Coalesce;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.ValuesNode;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.server.mv.expression.Nulls.nonNullWith;
import static io.trino.spi.type.BigintType.BIGINT;
import static java.util.Objects.requireNonNull;

/**
 * Puts a view's groups in place of the optional side of a left join that a query groups, as in
 * {@code shops LEFT JOIN sales ... GROUP BY region}. A padded row then stands for a group of one row that is NULL throughout.
 *
 * @param matched the rows of the optional side for which the join's condition holds
 * @param alone the side by itself, with those conditions of the join that read nothing else
 */
record OptionalSide(Planning planning, Subplan subplan, Leaf join, PlanBlock matched, Subplan alone)
{
    static List<OptionalSide> findAll(Planning planning, Subplan subplan)
    {
        List<OptionalSide> sides = new ArrayList<>();
        for (Leaf leaf : subplan.block().leaves()) {
            // A column such as coalesce(x, 0) would not be NULL on such a row
            if (subplan.grouping().isPresent() && leaf.content() instanceof Leaf.OuterJoin join && join.paddedSides().size() == 1
                    && join.matched().outputs().values().stream().allMatch(OptionalSide::isNullWhenPadded)) {
                sides.add(new OptionalSide(planning, subplan, leaf, join.matched(), alone(planning, subplan, leaf, join.matched())));
            }
        }
        return sides;
    }

    private static Subplan alone(Planning planning, Subplan subplan, Leaf join, PlanBlock matched)
    {
        PlanBlock rows = matched.withPredicates(matched.predicates().stream()
                .filter(predicate -> symbols(predicate).stream().allMatch(Columns::isColumn))
                .toList());
        return new Subplan(
                join.node(),
                rows,
                Optional.empty(),
                subplan.required(),
                Suppliers.memoize(() -> new Facts(planning, rows.predicates())),
                subplan.scopes());
    }

    /**
     * @throws Rejection if the view does not hold what the query needs of the side
     */
    Match match(ViewShape shape, ViewPattern pattern, LeafMapping leafMapping)
    {
        ViewPattern view = pattern.inQuery(planning, leafMapping);
        ViewPattern.Groups groups = view.groups().orElseThrow();
        if (!matched.leaves().stream().allMatch(leafMapping::covers) || groups.keys().isEmpty() || !view.paddings().isEmpty()) {
            throw Rejection.differentShape();
        }
        if (!groups.having().isEmpty()) {
            throw Reasons.droppedGroups();
        }
        List<Expression> stricter = view.rows().predicates().stream().filter(predicate -> !alone.facts().get().implies(predicate)).toList();
        if (!stricter.isEmpty()) {
            throw Reasons.filterNotImplied(stricter);
        }
        Map<Symbol, Symbol> stored = shape.newSymbols(planning);
        Function<Symbol, Symbol> symbolOf = column -> requireNonNull(stored.get(column));

        Facts viewFacts = new Facts(planning, view.rows().predicates());
        Translator inJoin = new Translator(planning, viewFacts);
        view.rows().outputs().forEach((column, meaning) -> inJoin.offerKey(meaning, symbolOf.apply(column)));
        List<Expression> condition = matched.predicates().stream()
                .filter(predicate -> !viewFacts.implies(predicate))
                .map(predicate -> Reasons.translate(inJoin, predicate, true))
                .toList();

        // Nothing that the view's filter says holds on a padded row
        Facts noFacts = new Facts(planning, List.of());
        Translator aboveJoin = new Translator(planning, noFacts);
        Maps.filterValues(view.rows().outputs(), OptionalSide::isNullWhenPadded)
                .forEach((column, meaning) -> aboveJoin.offerKey(meaning, symbolOf.apply(column)));
        subplan.block().leaves().stream().filter(leaf -> !leaf.id().equals(join.id())).forEach(leaf -> Plans.offerOutputs(leaf, aboveJoin));
        PartialAggregates partials = new PartialAggregates(planning, noFacts, aboveJoin, false);
        groups.aggregates().forEach((column, call) ->
                withPadding(call, symbolOf.apply(column).toSymbolReference()).ifPresent(value -> partials.offer(call, value)));

        Grouping grouping = subplan.grouping().orElseThrow();
        PlanBlock input = subplan.block().map(matched::resolve);
        PlanBlock keys = Reasons.translate(aboveJoin, input.withOutputs(Maps.toMap(grouping.keys().values(), input::resolve)), true);
        SetMultimap<Expression, String> awaitedLeaves = subplan.awaitedLeaves(planning, subplan.block().predicates(), keys.predicates());
        Rollup rollup = new Rollup(planning, grouping, input, partials, false);
        PlanBlock rows = rollup.withInputs(keys);
        Map<Integer, Symbol> columns = ViewRead.columnsAmong(stored.values(), Sets.union(rows.symbolsRead(), symbols(condition)));
        ViewRead read = new ViewRead(columns, condition, Optional.empty(), false);
        return new Match(subplan, matched.leaves(), read, view.joins(), source -> {
            List<Leaf> leaves = rows.leaves().stream()
                    .map(leaf -> leaf.id().equals(join.id()) ? Plans.leftJoinTo(planning, leaf, source, condition) : leaf)
                    .toList();
            PlanBlock overView = new PlanBlock(leaves, rows.predicates(), rows.outputs(), List.of());
            return rollup.build(Plans.build(planning, new ValuesNode(planning.nextId(), 1), overView, awaitedLeaves));
        });
    }

    // What the stored aggregate adds to the query's, on a matched row and on a padded one alike
    private static Optional<Expression> withPadding(AggregateCall call, Expression stored)
    {
        if (call.traits().split() == Split.COUNT && call.arguments().isEmpty() && call.filter().isEmpty()) {
            return Optional.of(new Coalesce(stored, new Constant(BIGINT, 1L)));
        }
        return Optional.of(stored).filter(_ -> call.skipsRowWith(OptionalSide::isNullWhenPadded));
    }

    private static boolean isNullWhenPadded(Expression value)
    {
        return nonNullWith(value).stream().anyMatch(part -> part instanceof Reference && Columns.isColumn(Symbol.from(part)));
    }
}
