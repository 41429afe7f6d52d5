package io.trino.server.mv.choice;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Maps;
import com.google.common.collect.Table;
import io.trino.plugin.icebergmv.common.protocol.JoinUse;
import io.trino.plugin.icebergmv.common.protocol.Request.Tolerance;
import io.trino.server.mv.catalog.Candidate;
import io.trino.server.mv.catalog.CatalogTimeFacts;
import io.trino.server.mv.catalog.SqlPlanner;
import io.trino.server.mv.catalog.StatisticsBounds;
import io.trino.server.mv.catalog.ValueStores;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.catalog.ViewRows;
import io.trino.server.mv.choice.Contest.Choice;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.Match;
import io.trino.server.mv.match.Subplan;
import io.trino.server.mv.match.Subplans;
import io.trino.server.mv.safety.ColumnBounds;
import io.trino.server.mv.shape.BaseScan;
import io.trino.server.mv.shape.Normalizer;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.IrUtils;
import io.trino.sql.planner.NodeAndMappings;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.TableScanNode;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.PARTIAL_RANGE_UNSAFE;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.STALE;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isExactNumber;
import static io.trino.server.mv.choice.Costs.scansOf;
import static io.trino.spi.type.DateType.DATE;
import static io.trino.sql.planner.ExpressionExtractor.extractExpressions;
import static java.util.Comparator.naturalOrder;

/**
 * Applies the match that saves the most, again and again, until none is left. Each one takes a base table out of the plan,
 * or a view for one that is defined over it.
 */
public final class Search
{
    // Up to this many views are all matched, which gives each the most exact reason
    private static final int MAX_UNSCREENED_VIEWS = 12;

    private final Planning planning;
    private final SqlPlanner planner;
    private final ViewCatalogs catalogs;
    private final Shortlist shortlist;
    private final Verdicts verdicts;
    private final MatchListener listener;
    private final boolean writes;
    private final Normalizer normalizer;
    private final Costs costs;
    private final ColumnBounds bounds;
    private final Map<Site.Key, Site> knownSites = new HashMap<>();
    private final Table<Opening, List<Integer>, Optional<ViewRows>> opened = HashBasedTable.create();
    private final Map<BaseScan, Use> viewScans = new HashMap<>();

    private record Opening(Candidate view, List<Type> stateTypes, List<BaseScan> scans, List<JoinUse> joins, Tolerance tolerance) {}

    private record Use(Candidate view, Optional<Duration> staleness) {}

    /**
     * @param writes whether the statement changes a table
     */
    public Search(Planning planning, SqlPlanner planner, ViewCatalogs catalogs, Shortlist shortlist, Verdicts verdicts, MatchListener listener, boolean writes)
    {
        this.planning = planning;
        this.planner = planner;
        this.catalogs = catalogs;
        this.shortlist = shortlist;
        this.verdicts = verdicts;
        this.listener = listener;
        this.writes = writes;
        this.normalizer = new Normalizer(planning, "query", shortlist.replaceableScans());
        this.costs = new Costs(planning, catalogs);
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
        shortlist.reportUnprepared();
        return Optional.of(plan).filter(result -> !result.equals(pruned));
    }

    private Optional<Choice> choose(PlanNode plan)
    {
        if (!normalizer.hasReplaceableScan(plan)) {
            return Optional.empty();
        }
        // A view that was made a moment ago may be better than any that is prepared
        prepareLikeliest(plan);
        Optional<Choice> choice = chooseAmongPrepared(plan);
        while (choice.isEmpty() && prepareLikeliest(plan)) {
            choice = chooseAmongPrepared(plan);
        }
        return choice;
    }

    private boolean prepareLikeliest(PlanNode plan)
    {
        if (!shortlist.hasUnprepared()) {
            return false;
        }
        List<Subplan> subplans = subplansOf(plan);
        Set<String> literals = Stream.concat(
                        extractExpressions(plan).stream(),
                        subplans.stream().flatMap(subplan -> subplan.block().predicates().stream()))
                .flatMap(IrUtils::preOrder)
                .flatMap(part -> part instanceof Constant constant ? Stream.of(textOf(constant)) : Stream.empty())
                .collect(toImmutableSet());
        return shortlist.prepareLikeliest(sitesOf(subplans), literals);
    }

    private static String textOf(Constant constant)
    {
        boolean isPlain = isExactNumber(constant.type()) || constant.type() instanceof VarcharType || constant.type().equals(DATE);
        return isPlain ? String.valueOf(constant.type().getObjectValue(constant.getValueAsBlock(), 0)) : "";
    }

    private Optional<Choice> chooseAmongPrepared(PlanNode plan)
    {
        List<Subplan> subplans = subplansOf(plan);
        List<Site> sites = sitesOf(subplans);
        Contest contest = new Contest(planning, costs, verdicts, option -> evaluate(option, toleranceOf(option.match()), subplans));
        Collection<Prospect> views = shortlist.views();
        if (views.size() > MAX_UNSCREENED_VIEWS) {
            new Crowd(sites, contest, verdicts).enter(views);
        }
        else {
            contest.weigh(views.stream().flatMap(view -> contest.match(view, sites).stream()).toList());
        }
        return contest.finish();
    }

    private List<Subplan> subplansOf(PlanNode plan)
    {
        Set<Long> limits = new HashSet<>();
        shortlist.views().forEach(view -> view.prepared().own().shape().limit().ifPresent(limits::add));
        return Subplans.find(planning, normalizer, plan, limits);
    }

    private List<Site> sitesOf(List<Subplan> subplans)
    {
        return subplans.stream()
                .map(subplan -> knownSites.computeIfAbsent(Site.Key.of(subplan), _ -> new Site(planning, subplan, subplans, listener)))
                .toList();
    }

    private Optional<Choice> evaluate(Option option, Tolerance tolerance, List<Subplan> subplans)
    {
        Optional<Choice> choice = open(option, tolerance).flatMap(rows -> verdicts.attempt(option.view(), () -> evaluate(option, rows, subplans)));
        // Only now is it known whether the edges of its periods are read from the base tables, on rows that no refresh has seen
        Tolerance settled = choice.filter(found -> found.rows().staleness().isPresent()).map(found -> toleranceOf(found.option().match())).orElse(tolerance);
        return settled.compareTo(tolerance) < 0 ? evaluate(option, addsErrors(option) ? Tolerance.NONE : settled, subplans) : choice;
    }

    private Choice evaluate(Option option, ViewRows rows, List<Subplan> subplans)
    {
        option.variant().checkZone(planning.session());
        if (rows instanceof ViewRows.CaughtUp && addsErrors(option)) {
            throw STALE.because(
                    "A source has changed, and an expression of the view could fail or overflow on new rows where the query would not. Refresh the view");
        }
        if (option.match().read().remainder().isPresent() && addsErrors(option)) {
            throw PARTIAL_RANGE_UNSAFE.because(
                    "Some of the query's rows must come from the base tables, and an expression of the view could fail or overflow on them. "
                            + "Widen the view's filter, or keep the query to whole periods");
        }
        Match match = option.match().settle(new CatalogTimeFacts(catalogs, option.view(), rows));
        ValueStores.Opened values = option.variant().values().open(catalogs, option.view(), match, rows);
        long saving = costs.saving(option.view(), match, rows, values.cost(), subplans);
        return new Choice(new Option(option.view(), option.variant(), match), rows, values, saving);
    }

    private boolean addsErrors(Option option)
    {
        Map<BaseScan, Long> rows = Maps.toMap(scansOf(option.match()), BaseScan::rows);
        return option.variant().errorsFor(planning, option.match()).arePossible(planning, bounds, rows, option.match().read().wantsWholeView());
    }

    private Optional<ViewRows> open(Option option, Tolerance tolerance)
    {
        Opening opening = new Opening(option.view(), option.variant().stateTypes(), scansOf(option.match()), option.match().joins(), tolerance);
        Map<List<Integer>, Optional<ViewRows>> byColumns = opened.row(opening);
        // Only the rows of a stale view depend on which columns are read
        for (Optional<ViewRows> rows : byColumns.values()) {
            if (rows.orElse(null) instanceof ViewRows.Stored) {
                return rows;
            }
        }
        return byColumns.computeIfAbsent(
                option.variant().values().ownColumns(option.match().read()),
                columns -> verdicts.attempt(
                        opening.view(),
                        () -> catalogs.open(opening.view(), opening.stateTypes(), opening.scans(), opening.joins(), columns, opening.tolerance())));
    }

    // What a statement writes outlasts the staleness that its session accepts. Whether a scan of an alias names a version cannot be told
    private Tolerance toleranceOf(Match match)
    {
        if (writes || scansOf(match).stream().anyMatch(BaseScan::isThroughAlias)) {
            return Tolerance.NONE;
        }
        return match.read().remainder().map(rest -> rest.onlyJoinsRows() ? Tolerance.APPENDS : Tolerance.NONE).orElse(Tolerance.ANY_ROWS);
    }

    private PlanNode apply(PlanNode plan, Choice choice)
    {
        Match match = choice.option().match();
        Candidate view = choice.option().view();
        NodeAndMappings source = choice.values().plan(planning, planner, choice.rows());
        // A view over another is at least as stale as the rows of that one which it stands in for
        List<Use> inner = scansOf(match).stream().flatMap(scan -> Optional.ofNullable(viewScans.get(scan)).stream()).toList();
        Stream<Duration> innerStaleness = inner.stream().flatMap(used -> used.staleness().stream());
        Use use = new Use(view, Stream.concat(choice.rows().staleness().stream(), innerStaleness).max(naturalOrder()));

        PlanNode rows = match.read().rows(planning, source);
        boolean isPlainScan = choice.rows() instanceof ViewRows.Stored && choice.values().isEmpty() && match.read().remainder().isEmpty();
        if (!isPlainScan || !offerToOuterViews(use, (TableScanNode) source.getNode())) {
            normalizer.exclude(rows);
        }
        if (match.read().remainder().isEmpty()) {
            inner.forEach(used -> verdicts.withdrawUse(used.view()));
        }
        report(use, choice);
        return replace(plan, match.subplan().node(), match.plan().apply(rows));
    }

    private void report(Use use, Choice choice)
    {
        if (use.staleness().isPresent()) {
            verdicts.useStale(use.view(), use.staleness().get());
        }
        else if (choice.rows() instanceof ViewRows.CaughtUp) {
            verdicts.use(use.view(), "WITH_CHANGES", "The view is behind, so its rows were combined with the change since its last refresh");
        }
        else if (choice.option().match().read().remainder().isPresent()) {
            verdicts.use(use.view(), "PARTIAL_RANGE", "The view holds part of the query's range, and the rest was read from the base tables");
        }
        else {
            verdicts.use(use.view(), "FRESH", "The view was computed from the data that the query reads");
        }
    }

    /**
     * The plan now reads a view as a query that names it would, so the views over that one are candidates too. Returns whether any is usable.
     */
    private boolean offerToOuterViews(Use use, TableScanNode node)
    {
        List<Candidate> candidates = shortlist.addScans(List.of(node));
        candidates.forEach(verdicts::consider);
        if (!shortlist.addViews(candidates)) {
            return false;
        }
        BaseScan scan = catalogs.resolve(use.view().name().getCatalogName(), node).orElseThrow();
        normalizer.add(scan);
        viewScans.put(scan, use);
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
}
