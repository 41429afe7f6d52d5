package io.trino.server.mv.match;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.expression.Columns;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.sql.ir.Expression;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.common.reason.Rejection.differentShape;
import static io.trino.server.mv.expression.Columns.column;
import static io.trino.server.mv.expression.Columns.leafOf;
import static io.trino.server.mv.expression.Columns.meaningOf;
import static io.trino.server.mv.expression.Expressions.symbols;
import static java.util.Objects.requireNonNull;

/**
 * Finds the ways to pair each leaf of a view with a leaf of a query such that the query's predicates imply the view's,
 * but for ranges of columns.
 */
final class LeafMappings
{
    private static final int MAX_PAIRS_TRIED = 2_000;
    private static final int MAX_FOUND = 24;

    private final PlanBlock view;
    private final Subplan subplan;
    private final Map<String, Leaf> pairs = new LinkedHashMap<>();
    private final List<LeafMapping> found = new ArrayList<>();
    private Rejection rejection = differentShape();
    private int tried;

    /**
     * @param leaves the query's leaf for the id of each leaf of the view
     */
    record LeafMapping(Map<String, Leaf> leaves)
    {
        Expression toQuery(Expression expression)
        {
            return Expressions.substitute(
                    expression,
                    symbol -> column(requireNonNull(leaves.get(leafOf(symbol))).id(), meaningOf(symbol), symbol.type()).toSymbolReference());
        }

        boolean covers(Leaf leaf)
        {
            return coversId(leaf.id());
        }

        /**
         * Whether each symbol that an expression of the query reads is a column of a leaf that the view stands in for.
         */
        boolean coversColumnsOf(Expression expression)
        {
            return symbols(expression).stream().allMatch(symbol -> Columns.isColumn(symbol) && coversId(leafOf(symbol)));
        }

        private boolean coversId(String leafId)
        {
            return leaves.values().stream().anyMatch(covered -> covered.id().equals(leafId));
        }
    }

    private LeafMappings(PlanBlock view, Subplan subplan)
    {
        this.view = view;
        this.subplan = subplan;
    }

    /**
     * The matches that the mappings make.
     *
     * @param rejections hears why one makes none, or why there is none
     */
    static List<Match> tryEach(PlanBlock view, Subplan subplan, Consumer<Rejection> rejections, Function<LeafMapping, Match> matcher)
    {
        if (view.leaves().stream().allMatch(leaf -> leaf.scans().isEmpty()) || !Multisets.containsOccurrences(keys(subplan.block()), keys(view))) {
            return List.of();
        }
        LeafMappings search = new LeafMappings(view, subplan);
        search.pairFrom(0);
        if (search.found.isEmpty()) {
            rejections.accept(search.rejection);
        }
        List<Match> matches = new ArrayList<>();
        for (LeafMapping leafMapping : search.found) {
            try {
                matches.add(matcher.apply(leafMapping));
            }
            catch (Rejection e) {
                rejections.accept(e);
            }
        }
        return matches;
    }

    static Multiset<String> keys(PlanBlock block)
    {
        return ImmutableMultiset.copyOf(Lists.transform(block.leaves(), Leaf::key));
    }

    private void pairFrom(int index)
    {
        if (index == view.leaves().size()) {
            found.add(new LeafMapping(ImmutableMap.copyOf(pairs)));
            return;
        }
        Leaf leaf = view.leaves().get(index);
        LeafMapping soFar = new LeafMapping(pairs);
        for (Leaf candidate : subplan.block().leaves()) {
            if (candidate.key().equals(leaf.key()) && !soFar.covers(candidate) && found.size() < MAX_FOUND && tried++ < MAX_PAIRS_TRIED) {
                pairs.put(leaf.id(), candidate);
                if (hasSameArguments(leaf, candidate, soFar) && impliesPredicates(leaf, soFar)) {
                    pairFrom(index + 1);
                }
                pairs.remove(leaf.id());
            }
        }
    }

    private boolean hasSameArguments(Leaf leaf, Leaf candidate, LeafMapping soFar)
    {
        Facts facts = subplan.facts().get();
        return facts.printer()
                .print(leaf.arguments().values().stream().map(soFar::toQuery).toList())
                .equals(facts.printer().print(candidate.arguments().values()));
    }

    // Each predicate is checked as soon as its last leaf is paired, which cuts the search among self joins short
    private boolean impliesPredicates(Leaf last, LeafMapping soFar)
    {
        Facts facts = subplan.facts().get();
        for (Expression predicate : view.predicates()) {
            Set<String> leaves = symbols(predicate).stream().map(Columns::leafOf).collect(toImmutableSet());
            if (leaves.contains(last.id()) && pairs.keySet().containsAll(leaves)) {
                Expression required = soFar.toQuery(predicate);
                if (!facts.implies(required) && facts.asColumnRange(required).isEmpty()) {
                    rejection = Reasons.filterNotImplied(List.of(required));
                    return false;
                }
            }
        }
        return true;
    }
}
