package io.trino.server.mv.catalog;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.ImmutableList;
import com.google.inject.Inject;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.semantics.Dependency;
import io.trino.plugin.icebergmv.common.semantics.FunctionTraits;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.ViewShape;
import io.trino.server.mv.safety.PossibleErrors;
import io.trino.server.mv.shape.BaseScan;
import io.trino.server.mv.shape.Normalizer;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.type.TimeZoneKey;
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
import java.util.Locale;
import java.util.Optional;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.DIFFERENT_SHAPE;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.SESSION_DEPENDENT;
import static io.trino.sql.planner.ExpressionExtractor.extractExpressions;

/**
 * Plans each version of a view's query once.
 */
public final class PlannedViews
{
    private static final int MAX_VIEWS = 10_000;

    private final SqlPlanner planner;
    private final Cache<Key, List<PlannedView>> known = buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(MAX_VIEWS));

    // Constants are folded in the session's zone and language
    private record Key(CatalogSchemaTableName name, String version, TimeZoneKey zone, Locale locale) {}

    @Inject
    public PlannedViews(SqlPlanner planner)
    {
        this.planner = planner;
    }

    /**
     * One for each of the view's {@link ViewCatalogs#definitions}.
     */
    public List<PlannedView> of(Planning query, ViewCatalogs catalogs, Candidate view)
    {
        Key key = new Key(view.name(), view.version(), query.session().getTimeZoneKey(), query.session().getLocale());
        List<PlannedView> forms = known.getIfPresent(key);
        if (forms == null) {
            List<Reply.Definition> definitions = catalogs.definitions(view);
            PlannedView own = plan(query, catalogs, definitions.getFirst(), Optional.empty());
            ImmutableList.Builder<PlannedView> planned = ImmutableList.<PlannedView>builder().add(own);
            for (Reply.Definition withState : definitions.subList(1, definitions.size())) {
                planned.add(plan(query, catalogs, withState, Optional.of(own)));
            }
            forms = planned.build();
            known.put(key, forms);
        }
        return forms;
    }

    // What the refresh rules add to the view's own query cannot fail
    private PlannedView plan(Planning query, ViewCatalogs catalogs, Reply.Definition definition, Optional<PlannedView> own)
    {
        query.deadline().check();
        Planning planning = new Planning(query.plannerContext(), query.session(), new SymbolAllocator(List.of()), new PlanNodeIdAllocator(), query.deadline());
        NodeAndMappings plan = planner.plan(planning, definition.query());
        if (extractExpressions(plan.getNode()).stream().flatMap(IrUtils::preOrder).anyMatch(PlannedViews::readsTheCaller)) {
            throw SESSION_DEPENDENT.because("The view's rows depend on the user, catalog, schema or path of the session that refreshed it");
        }
        List<BaseScan> scans = BaseScan.findAll(planning, plan.getNode(), _ -> true);
        if (!scans.stream().allMatch(scan -> catalogs.totalRows(scan).isPresent())) {
            throw DIFFERENT_SHAPE.because("The view reads a materialized view whose rows cannot be read as they are stored");
        }
        List<Symbol> stored = definition.positions().stream().map(plan.getFields()::get).toList();
        PlanNode root = planner.prune(planning, new ProjectNode(planning.nextId(), plan.getNode(), Assignments.identity(plan.getFields())));
        return new PlannedView(
                new ViewShape(new Normalizer(planning, "view", scans).normalize(root), stored),
                definition.stateTypes(),
                own.map(PlannedView::errors).orElseGet(() -> new PossibleErrors(planning, root, scans)));
    }

    private static boolean readsTheCaller(Expression part)
    {
        return part instanceof Call call && FunctionTraits.dependencies(Expressions.invocation(call)).contains(Dependency.CALLER);
    }
}
