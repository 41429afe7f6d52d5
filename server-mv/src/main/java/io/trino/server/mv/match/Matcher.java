package io.trino.server.mv.match;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import com.google.common.collect.SetMultimap;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.expression.Translator;
import io.trino.server.mv.match.LeafMappings.LeafMapping;
import io.trino.server.mv.shape.Grouping;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.server.mv.shape.PlanBlock.SortKey;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.PlanNode;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.Iterables.concat;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.MISSING_COLUMN;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.TOO_COARSE;
import static io.trino.server.mv.expression.Expressions.symbols;
import static java.util.Objects.requireNonNull;

/**
 * Computes a subplan from a view, after Goldstein and Larson. That is right if
 * <ul>
 * <li>each leaf of the view, in one of its {@link JoinForms}, is a leaf of the subplan,
 * <li>the subplan's predicates imply the view's, so that the view has every row needed,
 * <li>the subplan's other predicates, its other leaves' arguments and its outputs can be computed from what the view stores,
 * <li>and, for groups, each aggregate can be combined from the view's.
 * </ul>
 */
final class Matcher
{
    private final Planning planning;
    private final Subplan subplan;
    private final ViewPattern view;
    private final Map<Symbol, Symbol> stored;
    private final List<Leaf> covered;
    private final List<Leaf> joined;
    private final Optional<MissingRange> missingRange;
    private final Facts viewFacts;
    private final Translator translator;
    private final PeriodEdges.Builder edges;

    Matcher(Planning planning, Subplan subplan, ViewShape shape, ViewPattern pattern, LeafMapping leafMapping)
    {
        this.planning = planning;
        this.subplan = subplan;
        this.view = pattern.inQuery(planning, leafMapping);
        this.covered = subplan.block().leaves().stream().filter(leafMapping::covers).toList();
        this.joined = subplan.block().leaves().stream().filter(leaf -> !leafMapping.covers(leaf)).toList();
        checkFilteredColumns(subplan, view, leafMapping);
        this.missingRange = MissingRange.between(planning, subplan, view, leafMapping);
        this.viewFacts = new Facts(planning, missingRange.map(MissingRange::implied).orElse(view.rows().predicates()));
        this.stored = shape.newSymbols(planning);
        this.translator = new Translator(planning, viewFacts);
        this.edges = new PeriodEdges.Builder(
                new BaseRows(planning, subplan, view, leafMapping),
                missingRange,
                translator.allowSplitPeriods(),
                stored,
                () -> shape.borrowedKeys(pattern));
        view.rows().outputs().forEach((column, meaning) -> {
            if (view.groups().isPresent()) {
                translator.offerKey(meaning, symbolOf(column));
            }
            else {
                translator.offer(meaning, symbolOf(column));
            }
        });
        joined.forEach(leaf -> Plans.offerOutputs(leaf, translator));
    }

    // Most views are passed over for this, which takes no reasoning about ranges
    private static void checkFilteredColumns(Subplan subplan, ViewPattern view, LeafMapping leafMapping)
    {
        Set<Symbol> known = symbols(ImmutableList.copyOf(concat(view.rows().predicates(), view.rows().outputs().values())));
        for (Expression predicate : subplan.block().predicates()) {
            Set<Symbol> read = symbols(predicate);
            if (!read.isEmpty() && Collections.disjoint(read, known) && leafMapping.coversColumnsOf(predicate)) {
                throw Reasons.missingColumns(List.copyOf(read), view.groups().isPresent());
            }
        }
    }

    /**
     * @throws Rejection if the view does not hold what the subplan needs
     */
    Match match()
    {
        InnerJoinRows innerRows = InnerJoinRows.of(planning, subplan, view, viewFacts, this::symbolOf);
        view.groups().filter(groups -> !groups.having().isEmpty()).ifPresent(groups -> checkHaving(groups, innerRows));
        List<SortKey> ordering = subplan.block().ordering().stream().map(key -> key.map(this::translateSortKey)).toList();
        List<Expression> predicates = subplan.block().predicates().stream()
                .filter(predicate -> !viewFacts.implies(predicate) && missingRange.filter(rest -> rest.enforces(predicate)).isEmpty())
                .toList();
        Map<Symbol, Expression> outputs = subplan.grouping().isPresent()
                ? Maps.toMap(subplan.grouping().get().keys().values(), subplan.block()::resolve)
                : subplan.block().outputs();
        PlanBlock wanted = new PlanBlock(joined, predicates, outputs, List.of());
        PlanBlock compensation = Reasons.translate(translator, wanted, view.groups().isPresent()).withOrdering(ordering);
        PlanBlock rows = compensation.withPredicates(ImmutableList.copyOf(concat(innerRows.filters(), compensation.predicates())));

        SetMultimap<Expression, String> awaitedLeaves = subplan.awaitedLeaves(planning, wanted.predicates(), compensation.predicates());
        if (subplan.grouping().isEmpty()) {
            return toMatch(rows, awaitedLeaves, Optional.empty());
        }
        Rollup rollup = rollup(subplan.grouping().get(), innerRows, true);
        if (edges.splitGroups(rollup.withInputs(rows))) {
            rollup = rollup(subplan.grouping().get(), innerRows, false);
        }
        return toMatch(rollup.withInputs(rows), awaitedLeaves, Optional.of(rollup));
    }

    private Expression translateSortKey(Expression value)
    {
        return translator.translate(value).orElseThrow(() -> MISSING_COLUMN.because(
                "The query's rows are sorted by a value that the view does not store. Add each value in ORDER BY to the view's SELECT"));
    }

    private void checkHaving(ViewPattern.Groups groups, InnerJoinRows innerRows)
    {
        // A total would take a dropped group for one with no rows
        if (subplan.grouping().filter(grouping -> !grouping.node().hasEmptyGroupingSet()
                && innerRows.wholeGroups()
                && hasOneRowPerGroup(grouping, groups)
                && groups.having().isImpliedAt(planning, subplan, grouping)).isEmpty()) {
            throw Reasons.droppedGroups();
        }
    }

    private Match toMatch(PlanBlock rows, SetMultimap<Expression, String> awaitedLeaves, Optional<Rollup> rollup)
    {
        Set<Symbol> read = rows.symbolsRead();
        Optional<Remainder> remainder = missingRange.map(rest -> rest.remainder(Maps.filterValues(stored, read::contains)));
        // Inside an expression, the query may guard a value with CASE or TRY where the view does not
        boolean wantsWholeView = subplan.required().everyRow()
                && view.joins().isEmpty()
                && read.containsAll(stored.values())
                && rows.predicates().isEmpty()
                && joined.isEmpty()
                && rows.outputs().values().stream().allMatch(Reference.class::isInstance)
                && view.groups().map(groups -> subplan.grouping().filter(grouping -> hasOneRowPerGroup(grouping, groups)).isPresent()).orElse(true);
        ViewRead viewRead = new ViewRead(ViewRead.columnsAmong(stored.values(), read), rows.predicates(), remainder, wantsWholeView);
        return new Match(subplan, covered, edges.addTo(viewRead, read), view.joins(), source -> {
            PlanNode plan = Plans.build(planning, source, rows, awaitedLeaves);
            return rollup.map(groups -> groups.build(plan)).orElse(plan);
        });
    }

    private Rollup rollup(Grouping grouping, InnerJoinRows innerRows, boolean wholeGroups)
    {
        ViewPattern.Groups groups = view.groups().orElseThrow();
        if (!wholeGroups && !groups.having().isEmpty()) {
            throw Reasons.droppedGroups();
        }
        // Without keys the view has its one row even if it read none
        boolean mayBeEmpty = groups.keys().isEmpty();
        if (mayBeEmpty && (!grouping.node().hasSingleGlobalAggregation() || !joined.isEmpty())) {
            throw TOO_COARSE.because("The view has no GROUP BY, so it answers only totals over the same tables");
        }
        PartialAggregates partials = new PartialAggregates(planning, viewFacts, translator, mayBeEmpty);
        innerRows.aggregates().forEach((column, call) -> partials.offer(call, symbolOf(column).toSymbolReference()));
        return new Rollup(planning, grouping, subplan.block(), partials, wholeGroups && hasOneRowPerGroup(grouping, groups));
    }

    private boolean hasOneRowPerGroup(Grouping grouping, ViewPattern.Groups groups)
    {
        if (grouping.sets().isPresent() || !joined.isEmpty() || missingRange.isPresent()) {
            return false;
        }
        Facts facts = subplan.facts().get();
        Set<String> keys = ImmutableSet.copyOf(facts.printer().print(grouping.keys().values().stream().map(subplan.block()::resolve).toList()));
        return groups.keys().stream().allMatch(key -> keys.contains(facts.printer().print(key)) || facts.onlyValueOf(key).isPresent());
    }

    private Symbol symbolOf(Symbol column)
    {
        return requireNonNull(stored.get(column));
    }
}
