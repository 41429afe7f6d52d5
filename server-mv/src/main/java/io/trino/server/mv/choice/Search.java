package io.trino.server.mv.choice;

import com.google.common.collect.ImmutableMap;
import io.trino.server.mv.catalog.Candidate;
import io.trino.server.mv.catalog.SqlPlanner;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.catalog.ViewRows;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.Match;
import io.trino.server.mv.match.Matcher;
import io.trino.server.mv.match.Site;
import io.trino.server.mv.match.ViewShape;
import io.trino.server.mv.shape.BaseScan;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.Normalizer;
import io.trino.sql.planner.plan.PlanNode;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.server.mv.choice.Costs.scansOf;
import static io.trino.server.mv.match.Rejection.Code.NOT_CHEAPEST;
import static io.trino.server.mv.match.Rejection.Code.STALE;
import static java.util.Comparator.comparingInt;
import static java.util.Comparator.comparingLong;

/**
 * Applies the match that saves the most, again and again, until none is left. Each one takes a base table out of the plan.
 */
public final class Search
{
    // Of matches that read as many rows, the one that leaves less to do
    private static final Comparator<Option> SIMPLEST_FIRST = comparingInt((Option option) -> -operatorsReplaced(option.match()))
            .thenComparingInt(option -> option.match().site().block().leaves().size() - option.match().covered().size());

    private final Planning planning;
    private final SqlPlanner planner;
    private final ViewCatalogs catalogs;
    private final Map<Candidate, List<ViewShape>> views;
    private final Verdicts verdicts;
    private final Normalizer normalizer;
    private final Costs costs;
    private final Map<SiteKey, List<Option>> options = new HashMap<>();
    private final Map<Opening, Optional<ViewRows>> opened = new HashMap<>();

    private record SiteKey(PlanNode node, boolean grouped) {}

    private record Opening(Candidate view, int form, List<BaseScan> scans) {}

    private record Option(Candidate view, int form, Match match) {}

    private record Choice(Option option, ViewRows rows, long saving) {}

    /**
     * @param scans those that a view may stand in for, with their rows
     */
    public Search(Planning planning, SqlPlanner planner, ViewCatalogs catalogs, Map<BaseScan, Long> scans, Map<Candidate, List<ViewShape>> views, Verdicts verdicts)
    {
        this.planning = planning;
        this.planner = planner;
        this.catalogs = catalogs;
        this.views = ImmutableMap.copyOf(views);
        this.verdicts = verdicts;
        this.normalizer = new Normalizer(planning, "query", List.copyOf(scans.keySet()));
        this.costs = new Costs(planning, catalogs, scans);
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
        List<Site> sites = Site.findAll(planning, normalizer, plan);
        List<Option> ranked = sites.stream()
                .flatMap(site -> options.computeIfAbsent(new SiteKey(site.node(), site.grouping().isPresent()), _ -> optionsAt(site)).stream())
                .sorted(comparingLong((Option option) -> -costs.bestSaving(option.view(), option.match())).thenComparing(SIMPLEST_FIRST))
                .toList();
        List<Choice> choices = new ArrayList<>();
        for (Option option : ranked) {
            planning.deadline().check();
            verdicts.reject(option.view(), NOT_CHEAPEST.because("The view matches, but another answers that part of the query at less cost"));
            if (choices.stream().allMatch(choice -> choice.saving() < costs.bestSaving(option.view(), option.match()))) {
                open(option)
                        .flatMap(rows -> verdicts.attempt(option.view(), () -> evaluate(option, rows, sites)))
                        .ifPresent(choices::add);
            }
        }
        return choices.stream().min(comparingLong((Choice choice) -> -choice.saving()).thenComparing(Choice::option, SIMPLEST_FIRST));
    }

    private Choice evaluate(Option option, ViewRows rows, List<Site> sites)
    {
        if (rows.caughtUp() && option.match().addsErrors()) {
            throw STALE.because("A source has changed, and an expression of the view could fail on new rows where the query would not. Refresh the view");
        }
        return new Choice(option, rows, costs.saving(option.view(), option.match(), rows, sites));
    }

    // The forms after the first add hidden state, which serves averages only: what a view answers should follow from its query
    private List<Option> optionsAt(Site site)
    {
        List<Option> found = new ArrayList<>();
        views.forEach((view, shapes) -> {
            List<Match> matches = List.of();
            for (int form = 0; form < (site.hasAverage() ? shapes.size() : 1) && matches.isEmpty(); form++) {
                ViewShape shape = shapes.get(form);
                matches = verdicts.attempt(view, () -> Matcher.match(planning, site, shape)).orElse(List.of());
                for (Match match : matches) {
                    found.add(new Option(view, form, match));
                }
            }
        });
        return found;
    }

    private Optional<ViewRows> open(Option option)
    {
        return opened.computeIfAbsent(
                new Opening(option.view(), option.form(), scansOf(option.match())),
                opening -> verdicts.attempt(opening.view(), () -> catalogs.open(opening.view(), opening.form(), opening.scans())));
    }

    private PlanNode apply(PlanNode plan, Choice choice)
    {
        Match match = choice.option().match();
        PlanNode rows = match.rows(planning, switch (choice.rows()) {
            case ViewRows.Stored stored -> stored.scan(planning);
            case ViewRows.Computed computed -> planner.plan(planning, computed.query());
        });
        normalizer.seal(rows);

        if (choice.rows().caughtUp()) {
            verdicts.use(choice.option().view(), "WITH_CHANGES", "The view is behind, so its rows were combined with the change since its last refresh");
        }
        else if (match.remainder().isPresent()) {
            verdicts.use(choice.option().view(), "PARTIAL_RANGE", "The view holds part of the query's range, and the rest was read from the base tables");
        }
        else {
            verdicts.use(choice.option().view(), "FRESH", "The view was computed from the data that the query reads");
        }
        return replace(plan, match.site().node(), match.plan().apply(rows));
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
        return 2 * (int) match.covered().stream().filter(leaf -> !(leaf.content() instanceof Leaf.Table)).count() + (match.site().grouping().isPresent() ? 1 : 0);
    }
}
