package io.trino.server.mv.choice;

import io.trino.plugin.icebergmv.common.protocol.JoinUse;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.protocol.Request.Tolerance;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.catalog.Candidate;
import io.trino.server.mv.catalog.PreparedView;
import io.trino.server.mv.catalog.SqlPlanner;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.Match;
import io.trino.server.mv.match.Subplan;
import io.trino.server.mv.match.Subplans;
import io.trino.server.mv.shape.BaseScan;
import io.trino.server.mv.shape.Normalizer;
import io.trino.sql.planner.NodeAndMappings;
import io.trino.sql.planner.plan.Assignments;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.ProjectNode;
import io.trino.sql.planner.plan.TableScanNode;

import java.util.List;
import java.util.Set;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.EXTRA_TABLE;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.OUTER_JOIN;
import static io.trino.server.mv.choice.Costs.scansOf;

/**
 * Matches views with a query that is one aggregation. A view need not exist to be checked.
 */
public final class DryRun
{
    private final Planning planning;
    private final ViewCatalogs catalogs;
    private final List<Candidate> candidates;
    private final List<Subplan> subplans;

    /**
     * @param sql names its tables in full, and only those of the catalog
     */
    public DryRun(Planning planning, SqlPlanner planner, ViewCatalogs catalogs, String catalog, String sql)
    {
        NodeAndMappings query = planner.plan(planning, Reply.Query.ofQualified(sql));
        List<TableScanNode> nodes = BaseScan.nodesIn(query.getNode());
        List<BaseScan> scans = nodes.stream().map(node -> catalogs.resolve(catalog, node).orElseThrow(Rejection::differentShape)).toList();
        PlanNode root = planner.prune(planning, new ProjectNode(planning.nextId(), query.getNode(), Assignments.identity(query.getFields())));
        this.planning = planning;
        this.catalogs = catalogs;
        this.candidates = catalogs.candidates(catalog, nodes, nodes);
        this.subplans = Subplans.find(planning, new Normalizer(planning, "query", scans), root, Set.of());
    }

    public List<Candidate> candidates()
    {
        return candidates;
    }

    /**
     * @throws Rejection unless the view stands in for all of the query's tables and rows
     */
    public void check(Candidate view, PreparedView prepared)
    {
        match(view, prepared);
    }

    /**
     * The joins that an existing view would answer by, but that its last refresh did not prove.
     *
     * @throws Rejection as {@link #check} does
     */
    public List<JoinUse> unprovedJoins(Candidate view, PreparedView prepared)
    {
        List<Option> options = match(view, prepared);
        return options.stream().anyMatch(this::isProved) ? List.of() : options.getFirst().match().joins();
    }

    private boolean isProved(Option option)
    {
        Match match = option.match();
        if (match.joins().isEmpty()) {
            return true;
        }
        try {
            List<Integer> columns = option.variant().values().ownColumns(match.read());
            catalogs.open(option.view(), option.variant().stateTypes(), scansOf(match), match.joins(), columns, Tolerance.NONE);
            return true;
        }
        catch (Rejection e) {
            return e.code() != EXTRA_TABLE && e.code() != OUTER_JOIN;
        }
    }

    private List<Option> match(Candidate view, PreparedView prepared)
    {
        Rejection rejection = Rejection.differentShape();
        int tables = subplans.stream().mapToInt(subplan -> subplan.block().leaves().size()).max().orElseThrow();
        for (Subplan subplan : subplans) {
            if (subplan.block().leaves().size() == tables) {
                Site.Outcome outcome = new Site(planning, subplan, subplans, (_, _, _) -> {}).match(new Prospect(view, prepared));
                List<Option> whole = outcome.options().stream().filter(option -> isWhole(option.match())).toList();
                if (!whole.isEmpty()) {
                    return whole;
                }
                rejection = Rejection.furthest(rejection, outcome.rejection());
            }
        }
        throw rejection;
    }

    private static boolean isWhole(Match match)
    {
        return match.read().remainder().isEmpty() && match.covered().size() == match.subplan().block().leaves().size();
    }
}
