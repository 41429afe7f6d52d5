package io.trino.server.mv.match;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import com.google.common.collect.SetMultimap;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.expression.Columns;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.expression.Translator;
import io.trino.server.mv.match.Correspondences.Correspondence;
import io.trino.server.mv.shape.Grouping;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.PlanNode;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static com.google.common.collect.Iterables.concat;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.MISSING_COLUMN;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.TOO_COARSE;
import static io.trino.server.mv.expression.Expressions.symbols;
import static java.util.Objects.requireNonNull;

/**
 * Computes a site from a view, after Goldstein and Larson. That is right if
 * <ul>
 * <li>each leaf of the view is a leaf of the site,
 * <li>the site's predicates imply the view's, so that the view has every row needed,
 * <li>the site's other predicates, its other leaves' arguments and its outputs can be computed from what the view stores,
 * <li>and, for groups, each aggregate can be combined from the view's.
 * </ul>
 */
public final class Matcher
{
    private final Planning planning;
    private final Site site;
    private final Pattern view;
    private final Map<Symbol, Symbol> stored;
    private final List<Leaf> covered;
    private final List<Leaf> joined;
    private final Optional<Gap> gap;
    private final Facts viewFacts;
    private final Translator translator;

    private Matcher(Planning planning, Site site, ViewShape shape, Pattern pattern, Correspondence correspondence)
    {
        this.planning = planning;
        this.site = site;
        this.view = pattern.map(correspondence::toQuery);
        this.covered = site.block().leaves().stream().filter(correspondence::covers).toList();
        this.joined = site.block().leaves().stream().filter(leaf -> !correspondence.covers(leaf)).toList();
        checkFilteredColumns(site, view, covered);
        this.gap = Gap.between(planning, site, view, covered);
        this.viewFacts = new Facts(planning, gap.map(Gap::implied).orElse(view.rows().predicates()));
        this.stored = shape.newSymbols(planning);
        this.translator = new Translator(planning, viewFacts);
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

    /**
     * @throws Rejection if there is no match
     */
    public static List<Match> match(Planning planning, Site site, ViewShape shape)
    {
        List<Match> matches = new ArrayList<>();
        List<Rejection> rejections = new ArrayList<>();
        List<OptionalSide> sides = OptionalSide.findAll(planning, site);
        for (Pattern pattern : shape.patternsFor(site)) {
            Pattern inner = pattern.withInnerJoins(Correspondences.keys(site.block()).elementSet());
            matches.addAll(Correspondences.tryEach(inner.rows(), site, rejections::add, pairs -> new Matcher(planning, site, shape, inner, pairs).match()));
            for (OptionalSide side : sides) {
                Site alone = side.asSite();
                matches.addAll(Correspondences.tryEach(pattern.rows(), alone, rejections::add, pairs -> side.match(shape, pattern, pairs, alone.facts().get())));
            }
        }
        if (matches.isEmpty()) {
            throw rejections.stream().reduce(Rejection.differentShape(), Rejection::furthest);
        }
        return matches;
    }

    // Most views are passed over for this, which takes no reasoning about ranges
    private static void checkFilteredColumns(Site site, Pattern view, List<Leaf> covered)
    {
        Set<String> leaves = covered.stream().map(Leaf::id).collect(toImmutableSet());
        Set<Symbol> known = symbols(ImmutableList.copyOf(concat(view.rows().predicates(), view.rows().outputs().values())));
        for (Expression predicate : site.block().predicates()) {
            Set<Symbol> read = symbols(predicate);
            if (!read.isEmpty() && read.stream().allMatch(symbol -> Columns.isColumnOf(leaves, symbol) && !known.contains(symbol))) {
                throw Reasons.missingColumns(List.copyOf(read), view.groups().isPresent());
            }
        }
    }

    private Match match()
    {
        Unpadded unpadded = Unpadded.of(planning, site, view, viewFacts, this::symbolOf);
        view.groups().filter(groups -> !groups.having().isEmpty()).ifPresent(groups -> checkHaving(groups, unpadded));
        PlanBlock wanted = new PlanBlock(
                joined,
                site.block().predicates().stream().filter(predicate -> !viewFacts.implies(predicate) && gap.filter(rest -> rest.enforces(predicate)).isEmpty()).toList(),
                site.grouping().<Map<Symbol, Expression>>map(grouping -> Maps.toMap(grouping.keys().values(), site.block()::resolve)).orElse(site.block().outputs()),
                site.block().ordering());
        if (wanted.ordering().stream().anyMatch(key -> translator.translate(key.value()).isEmpty())) {
            throw MISSING_COLUMN.because("The query's rows are sorted by a value that the view does not store. Add each value in ORDER BY to the view's SELECT");
        }
        PlanBlock compensation = Reasons.translate(translator, wanted, view.groups().isPresent());
        PlanBlock rows = compensation.withPredicates(ImmutableList.copyOf(concat(unpadded.filters(), compensation.predicates())));

        SetMultimap<Expression, String> awaitedLeaves = site.awaitedLeaves(planning, wanted.predicates(), compensation.predicates());
        if (site.grouping().isEmpty()) {
            return toMatch(rows, awaitedLeaves, Optional.empty());
        }
        Rollup rollup = rollup(site.grouping().get(), unpadded);
        return toMatch(rollup.withInputs(rows), awaitedLeaves, Optional.of(rollup));
    }

    private void checkHaving(Pattern.Groups groups, Unpadded unpadded)
    {
        // A total would take a dropped group for one with no rows
        if (site.grouping().filter(grouping -> !grouping.node().hasEmptyGroupingSet()
                && unpadded.wholeGroups()
                && hasOneRowPerGroup(grouping, groups)
                && groups.having().isImpliedAt(planning, site, grouping)).isEmpty()) {
            throw Reasons.droppedGroups();
        }
    }

    private Match toMatch(PlanBlock rows, SetMultimap<Expression, String> awaitedLeaves, Optional<Rollup> rollup)
    {
        Set<Symbol> read = rows.symbolsRead();
        Optional<Remainder> remainder = gap.map(rest -> rest.remainder(Maps.filterValues(stored, read::contains)));
        // Inside an expression, the query may guard a value with CASE or TRY where the view does not
        boolean wantsWholeView = site.demand().everyRow()
                && read.containsAll(stored.values())
                && rows.predicates().isEmpty()
                && joined.isEmpty()
                && rows.outputs().values().stream().allMatch(Reference.class::isInstance)
                && view.groups().map(groups -> site.grouping().filter(grouping -> hasOneRowPerGroup(grouping, groups)).isPresent()).orElse(true);
        return new Match(site, Match.columnsAmong(stored.values(), read), covered, rows.predicates(), remainder, wantsWholeView, source -> {
            PlanNode plan = Plans.build(planning, source, rows, awaitedLeaves);
            return rollup.map(groups -> groups.build(plan)).orElse(plan);
        });
    }

    private Rollup rollup(Grouping grouping, Unpadded unpadded)
    {
        Pattern.Groups groups = view.groups().orElseThrow();
        // Without keys the view has its one row even if it read none
        boolean mayBeEmpty = groups.keys().isEmpty();
        if (mayBeEmpty && (!grouping.node().hasSingleGlobalAggregation() || !joined.isEmpty())) {
            throw TOO_COARSE.because("The view has no GROUP BY, so it answers only totals over the same tables");
        }
        Partials partials = new Partials(planning, viewFacts, translator, mayBeEmpty);
        unpadded.aggregates().forEach((column, call) -> partials.offer(call, symbolOf(column).toSymbolReference()));
        return new Rollup(planning, grouping, site.block(), partials, hasOneRowPerGroup(grouping, groups));
    }

    private boolean hasOneRowPerGroup(Grouping grouping, Pattern.Groups groups)
    {
        if (grouping.sets().isPresent() || !joined.isEmpty() || gap.isPresent()) {
            return false;
        }
        Facts facts = site.facts().get();
        Set<String> keys = ImmutableSet.copyOf(facts.printer().print(grouping.keys().values().stream().map(site.block()::resolve).toList()));
        return groups.keys().stream().allMatch(key -> keys.contains(facts.printer().print(key)) || facts.onlyValueOf(key).isPresent());
    }

    private Symbol symbolOf(Symbol column)
    {
        return requireNonNull(stored.get(column));
    }
}
