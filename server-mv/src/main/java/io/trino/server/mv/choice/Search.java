package io.trino.server.mv.choice;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Maps;
import com.google.common.collect.Table;
import io.trino.server.mv.catalog.Candidate;
import io.trino.server.mv.catalog.CatalogTimeFacts;
import io.trino.server.mv.catalog.PlannedView;
import io.trino.server.mv.catalog.SqlPlanner;
import io.trino.server.mv.catalog.StatisticsBounds;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.catalog.ViewRows;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.Match;
import io.trino.server.mv.match.MatchFinder;
import io.trino.server.mv.match.Subplan;
import io.trino.server.mv.match.Subplans;
import io.trino.server.mv.safety.ColumnBounds;
import io.trino.server.mv.shape.BaseScan;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.Normalizer;
import io.trino.sql.planner.NodeAndMappings;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.TableScanNode;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.NOT_CHEAPEST;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.PARTIAL_RANGE_UNSAFE;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.STALE;
import static io.trino.server.mv.choice.Costs.scansOf;
import static java.util.Comparator.comparingInt;
import static java.util.Comparator.comparingLong;

/**
 * Applies the match that saves the most, again and again, until none is left. Each one takes a base table out of the plan,
 * or a view for one that is defined over it.
 */
public final class Search
{
    // Of matches that read as many rows, the one that leaves less to do
    private static final Comparator<Option> SIMPLEST_FIRST = comparingInt((Option option) -> -operatorsReplaced(option.match()))
            .thenComparingInt(option -> option.match().subplan().block().leaves().size() - option.match().covered().size());

    private final Planning planning;
    private final SqlPlanner planner;
    private final ViewCatalogs catalogs;
    private final Shortlist shortlist;
    private final Verdicts verdicts;
    private final Normalizer normalizer;
    private final Costs costs;
    private final ColumnBounds bounds;
    private final Map<SubplanKey, List<Option>> options = new HashMap<>();
    private final Table<Opening, List<Integer>, Optional<ViewRows>> opened = HashBasedTable.create();
    private final Map<BaseScan, Candidate> viewScans = new HashMap<>();

    private record SubplanKey(PlanNode node, boolean grouped, List<String> leaves)
    {
        static SubplanKey of(Subplan subplan)
        {
            return new SubplanKey(subplan.node(), subplan.grouping().isPresent(), subplan.block().leaves().stream().map(Leaf::key).toList());
        }
    }

    private record Opening(Candidate view, PlannedView form, List<BaseScan> scans) {}

    private record Option(Candidate view, PlannedView form, Match match) {}

    private record Choice(Option option, ViewRows rows, long saving) {}

    public Search(Planning planning, SqlPlanner planner, ViewCatalogs catalogs, Shortlist shortlist, Verdicts verdicts)
    {
        this.planning = planning;
        this.planner = planner;
        this.catalogs = catalogs;
        this.shortlist = shortlist;
        this.verdicts = verdicts;
        this.normalizer = new Normalizer(planning, "query", shortlist.replaceableScans());
        this.costs = new Costs(planning, catalogs, shortlist);
        this.bounds = new StatisticsBounds(planning.metadata(), planning.session());
    }

    /**
     * Empty if no view is used.
     */
    public Optional<PlanNode> rewrite(PlanNode original)
    {
        PlanNode pruned = planner.prune(planning, original);
        PlanNode plan = pruned;
        for (Optional<Choice> choice = choose(plan); choice.isPresent(); choice = choose(plan)) {
            plan = apply(plan, choice.get());
        }
        return Optional.of(plan).filter(result -> !result.equals(pruned));
    }

    // Loading a view costs a call to the catalog, so only those that could still win are loaded
    private Optional<Choice> choose(PlanNode plan)
    {
        if (!normalizer.hasReplaceableScan(plan)) {
            return Optional.empty();
        }
        Set<Long> limits = shortlist.views().values().stream().flatMap(forms -> forms.getFirst().shape().limit().stream()).collect(toImmutableSet());
        List<Subplan> subplans = Subplans.find(planning, normalizer, plan, limits);
        List<Option> ranked = subplans.stream()
                .flatMap(subplan -> options.computeIfAbsent(SubplanKey.of(subplan), _ -> optionsAt(subplan)).stream())
                .sorted(comparingLong((Option option) -> -costs.bestSaving(option.view(), option.match())).thenComparing(SIMPLEST_FIRST))
                .toList();
        List<Choice> choices = new ArrayList<>();
        for (Option option : ranked) {
            planning.deadline().check();
            verdicts.reject(option.view(), NOT_CHEAPEST.because("The view matches, but another answers that part of the query at less cost"));
            if (choices.stream().allMatch(choice -> choice.saving() < costs.bestSaving(option.view(), option.match()))) {
                open(option)
                        .flatMap(rows -> verdicts.attempt(option.view(), () -> evaluate(option, rows, subplans)))
                        .ifPresent(choices::add);
            }
        }
        return choices.stream().min(comparingLong((Choice choice) -> -choice.saving()).thenComparing(Choice::option, SIMPLEST_FIRST));
    }

    private Choice evaluate(Option option, ViewRows rows, List<Subplan> subplans)
    {
        if (rows instanceof ViewRows.CaughtUp && addsErrors(option)) {
            throw STALE.because(
                    "A source has changed, and an expression of the view could fail or overflow on new rows where the query would not. Refresh the view");
        }
        if (option.match().read().remainder().isPresent() && addsErrors(option)) {
            throw PARTIAL_RANGE_UNSAFE.because(
                    "The view lacks some of the query's rows, and an expression of the view could fail or overflow on them. Widen its filter");
        }
        Match match = option.match().settle(new CatalogTimeFacts(catalogs, option.view(), rows));
        return new Choice(new Option(option.view(), option.form(), match), rows, costs.saving(option.view(), match, rows, subplans));
    }

    private boolean addsErrors(Option option)
    {
        Map<BaseScan, Long> rows = Maps.toMap(scansOf(option.match()), shortlist::totalRows);
        return option.form().errors().arePossible(planning, bounds, rows, option.match().read().wantsWholeView());
    }

    // The forms after the first add hidden state, which serves averages only: what a view answers should follow from its query
    private List<Option> optionsAt(Subplan subplan)
    {
        MatchFinder finder = new MatchFinder(planning, subplan);
        List<Option> found = new ArrayList<>();
        shortlist.views().forEach((view, forms) -> {
            for (PlannedView form : subplan.hasAverage() ? forms : forms.subList(0, 1)) {
                List<Match> matches = verdicts.attempt(view, () -> finder.find(form.shape())).orElse(List.of());
                matches.forEach(match -> found.add(new Option(view, form, match)));
                if (!matches.isEmpty()) {
                    break;
                }
            }
        });
        return found;
    }

    private Optional<ViewRows> open(Option option)
    {
        Opening opening = new Opening(option.view(), option.form(), scansOf(option.match()));
        Map<List<Integer>, Optional<ViewRows>> byColumns = opened.row(opening);
        // Only the rows of a stale view depend on which columns are read
        for (Optional<ViewRows> rows : byColumns.values()) {
            if (rows.orElse(null) instanceof ViewRows.Stored) {
                return rows;
            }
        }
        return byColumns.computeIfAbsent(
                List.copyOf(option.match().read().columns().keySet()),
                columns -> verdicts.attempt(opening.view(), () -> catalogs.open(opening.view(), opening.form(), opening.scans(), columns)));
    }

    private PlanNode apply(PlanNode plan, Choice choice)
    {
        Match match = choice.option().match();
        Candidate view = choice.option().view();
        NodeAndMappings source = switch (choice.rows()) {
            case ViewRows.Stored stored -> stored.scan(planning, match.read().columns().keySet());
            case ViewRows.CaughtUp caughtUp -> planner.plan(planning, caughtUp.query());
        };
        PlanNode rows = match.read().rows(planning, source);
        boolean isPlainScan = choice.rows() instanceof ViewRows.Stored && match.read().remainder().isEmpty();
        if (!isPlainScan || !offerToOuterViews(view, (TableScanNode) source.getNode())) {
            normalizer.exclude(rows);
        }

        if (match.read().remainder().isEmpty()) {
            scansOf(match).stream().flatMap(scan -> Optional.ofNullable(viewScans.get(scan)).stream()).forEach(verdicts::withdrawUse);
        }
        if (choice.rows() instanceof ViewRows.CaughtUp) {
            verdicts.use(view, "WITH_CHANGES", "The view is behind, so its rows were combined with the change since its last refresh");
        }
        else if (match.read().remainder().isPresent()) {
            verdicts.use(view, "PARTIAL_RANGE", "The view holds part of the query's range, and the rest was read from the base tables");
        }
        else {
            verdicts.use(view, "FRESH", "The view was computed from the data that the query reads");
        }
        return replace(plan, match.subplan().node(), match.plan().apply(rows));
    }

    /**
     * The plan now reads a view as a query that names it would, so the views over that one are candidates too. Returns whether any is usable.
     */
    private boolean offerToOuterViews(Candidate view, TableScanNode node)
    {
        BaseScan scan = new BaseScan(node, view.name());
        List<Candidate> candidates = shortlist.addScans(List.of(scan));
        candidates.forEach(verdicts::consider);
        if (!shortlist.addViews(candidates)) {
            return false;
        }
        normalizer.add(scan);
        viewScans.put(scan, view);
        return true;
    }

    // Nodes that stay the same keep their identity, and so their normal form and their matches
    private static PlanNode replace(PlanNode node, PlanNode old, PlanNode replacement)
    {
        if (node.equals(old)) {
            return replacement;
        }
        List<PlanNode> sources = node.getSources().stream().map(source -> replace(source, old, replacement)).toList();
        return sources.equals(node.getSources()) ? node : node.replaceChildren(sources);
    }

    private static int operatorsReplaced(Match match)
    {
        long operatorLeaves = match.covered().stream().filter(leaf -> !(leaf.content() instanceof Leaf.Table)).count();
        return 2 * (int) operatorLeaves + (match.subplan().grouping().isPresent() ? 1 : 0);
    }
}
