package io.trino.server.mv.catalog;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.inject.Inject;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.semantics.Dependency;
import io.trino.plugin.icebergmv.common.semantics.FunctionTraits;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.ViewShape;
import io.trino.server.mv.safety.PossibleErrors;
import io.trino.server.mv.safety.TopPercentiles;
import io.trino.server.mv.screen.ViewProfile;
import io.trino.server.mv.shape.BaseScan;
import io.trino.server.mv.shape.Normalizer;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.sql.ir.Call;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.IrUtils;
import io.trino.sql.planner.NodeAndMappings;
import io.trino.sql.planner.PlanNodeIdAllocator;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.SymbolAllocator;
import io.trino.sql.planner.plan.Assignments;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.ProjectNode;

import java.util.List;
import java.util.Optional;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.DIFFERENT_SHAPE;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.SESSION_DEPENDENT;
import static io.trino.sql.planner.ExpressionExtractor.extractExpressions;

/**
 * Plans each version of a view's query once, and keeps the latest. Any session can share that plan: where a time zone or a language
 * matters to a view's rows, the connector offers the view only to sessions that have it.
 */
public final class PlannedViews
{
    // About 10,000 views of a few lines each
    private static final int MAX_WEIGHT = 20_000_000;
    private static final int WEIGHT_OF_EMPTY_PLAN = 1_000;

    private final SqlPlanner planner;
    private final Cache<CatalogSchemaTableName, PreparedView> known = buildNonEvictableCache(CacheBuilder.newBuilder()
            .maximumWeight(MAX_WEIGHT)
            .weigher((CatalogSchemaTableName _, PreparedView view) -> WEIGHT_OF_EMPTY_PLAN + view.sqlLength()));

    @Inject
    public PlannedViews(SqlPlanner planner)
    {
        this.planner = planner;
    }

    public Optional<PreparedView> find(Candidate view)
    {
        return Optional.ofNullable(known.getIfPresent(view.name())).filter(prepared -> prepared.version().equals(view.version()));
    }

    /**
     * It loads the view, and analyzes each of its {@link ViewCatalogs#definitions}.
     */
    public PreparedView prepare(Planning query, ViewCatalogs catalogs, Candidate view)
    {
        return find(view).orElseGet(() -> {
            PreparedView prepared = planAll(query, catalogs, view, catalogs.definitions(view));
            known.put(view.name(), prepared);
            return prepared;
        });
    }

    /**
     * Keeps nothing, so the view need not exist.
     */
    public PreparedView planAll(Planning query, ViewCatalogs catalogs, Candidate view, List<Reply.Definition> definitions)
    {
        List<ViewPlan> plans = definitions.stream().map(definition -> plan(query, catalogs, view, definition)).toList();
        ViewPlan own = plans.getFirst();
        // What the refresh rules add to the view's own query cannot fail
        PossibleErrors errors = new PossibleErrors(own.planning(), own.root(), own.scans());
        Optional<PossibleErrors> besidePercentiles = plans.size() > 1
                ? TopPercentiles.errorsBeside(own.planning(), own.root(), own.scans())
                : Optional.empty();
        Optional<String> zone = definitions.getFirst().query().clock().filter(_ -> StoppedClock.readsZone(own.root())).map(Reply.Clock::timeZone);
        return new PreparedView(
                view.version(),
                plans.stream().map(plan -> plan.toPlannedView(errors, besidePercentiles, zone)).toList(),
                ViewProfile.of(own.planning(), own.root(), own.block(), own.scans()),
                definitions.stream().mapToInt(definition -> definition.query().sql().length()).sum());
    }

    private ViewPlan plan(Planning query, ViewCatalogs catalogs, Candidate view, Reply.Definition definition)
    {
        query.deadline().check();
        Planning planning = planner.planningFor(
                new Planning(query.plannerContext(), query.session(), new SymbolAllocator(List.of()), new PlanNodeIdAllocator(), query.deadline()),
                definition.query());
        NodeAndMappings plan = planner.plan(planning, definition.query());
        if (extractExpressions(plan.getNode()).stream().flatMap(IrUtils::preOrder).anyMatch(PlannedViews::readsTheCaller)) {
            throw SESSION_DEPENDENT.because("The view's rows depend on the user, catalog, schema or path of the session that refreshed it");
        }
        List<BaseScan> scans = BaseScan.nodesIn(plan.getNode()).stream()
                .map(node -> catalogs.resolve(view.name().getCatalogName(), node)
                        .orElseThrow(() -> DIFFERENT_SHAPE.because("The view reads a materialized view whose rows cannot be read as they are stored")))
                .toList();
        List<Symbol> stored = definition.positions().stream().map(plan.getFields()::get).toList();
        PlanNode root = planner.prune(planning, new ProjectNode(planning.nextId(), plan.getNode(), Assignments.identity(plan.getFields())));
        return new ViewPlan(planning, root, scans, new Normalizer(planning, "view", scans).normalize(root), stored, definition);
    }

    private static boolean readsTheCaller(Expression part)
    {
        return part instanceof Call call && FunctionTraits.dependencies(Expressions.invocation(call)).contains(Dependency.CALLER);
    }

    private record ViewPlan(Planning planning, PlanNode root, List<BaseScan> scans, PlanBlock block, List<Symbol> stored, Reply.Definition definition)
    {
        PlannedView toPlannedView(PossibleErrors errors, Optional<PossibleErrors> besidePercentiles, Optional<String> zone)
        {
            Optional<TopPercentiles> percentiles = besidePercentiles.flatMap(others -> TopPercentiles.of(block, stored, others));
            return new PlannedView(new ViewShape(block, stored), definition.stateTypes(), ValueStores.of(definition), errors, percentiles, zone);
        }
    }
}
