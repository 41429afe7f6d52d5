package io.trino.plugin.icebergmv.engine.internal;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import io.trino.connector.system.GlobalSystemConnector;
import io.trino.metadata.ResolvedFunction;
import io.trino.plugin.icebergmv.algebra.Obstacle;
import io.trino.spi.function.CatalogSchemaFunctionName;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.tree.AtTimeZone;
import io.trino.sql.tree.CurrentCatalog;
import io.trino.sql.tree.CurrentDate;
import io.trino.sql.tree.CurrentPath;
import io.trino.sql.tree.CurrentSchema;
import io.trino.sql.tree.CurrentTime;
import io.trino.sql.tree.CurrentTimestamp;
import io.trino.sql.tree.CurrentUser;
import io.trino.sql.tree.Expression;
import io.trino.sql.tree.FunctionCall;
import io.trino.sql.tree.LocalTime;
import io.trino.sql.tree.LocalTimestamp;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.NodeRef;
import io.trino.sql.tree.SampledRelation;
import io.trino.sql.tree.TableFunctionInvocation;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

import static io.trino.metadata.GlobalFunctionCatalog.isBuiltinFunctionName;
import static io.trino.plugin.icebergmv.algebra.Obstacle.Code.CLOCK_FUNCTION;
import static io.trino.plugin.icebergmv.algebra.Obstacle.Code.NON_DETERMINISTIC_FUNCTION;
import static io.trino.plugin.icebergmv.algebra.Obstacle.Code.TABLE_FUNCTION;
import static io.trino.plugin.icebergmv.algebra.Obstacle.Code.TABLE_SAMPLE;

/**
 * Finds why a query's rows can differ while no source changes.
 */
final class Volatility
{
    private static final Set<String> PURE_TABLE_FUNCTIONS = ImmutableSet.of("sequence", "exclude_columns");
    private static final Set<String> CLOCK_FUNCTIONS = ImmutableSet.of("now", "current_date");
    private static final String CLOCK_FIX = "Use the clock only in WHERE, in the view's own query, or compute this value when reading the view";

    private final List<Obstacle> untracked = new ArrayList<>();
    private final List<Obstacle> plainClock = new ArrayList<>();

    Volatility(Analysis analysis, List<Node> nodes, List<Analysis> routineBodies)
    {
        nodes.forEach(node -> inspectRelation(analysis, node));
        inspectExpressions(analysis, nodes, plainClock);
        routineBodies.forEach(body -> inspectExpressions(body, ImmutableList.of(), untracked));
        if (routineBodies.stream().flatMap(body -> body.getTypes().keySet().stream()).anyMatch(expression -> readsSession(expression.getNode()))) {
            untracked.add(new Obstacle(NON_DETERMINISTIC_FUNCTION, "A routine reads the session's user, catalog, schema or path", "Pass the value to the routine as an argument"));
        }
    }

    Optional<Obstacle> any()
    {
        return beyondPlainClock().or(() -> plainClock.stream().findFirst());
    }

    /**
     * Leaves out the clock functions that the query or its views call, which an incremental refresh can follow.
     */
    Optional<Obstacle> beyondPlainClock()
    {
        return untracked.stream().findFirst();
    }

    static boolean isClock(Analysis analysis, Node node)
    {
        return switch (node) {
            case CurrentDate _, CurrentTime _, CurrentTimestamp _, LocalTime _, LocalTimestamp _ -> true;
            case FunctionCall call -> builtinName(analysis, call).filter(CLOCK_FUNCTIONS::contains).isPresent();
            default -> false;
        };
    }

    static Optional<String> builtinName(Analysis analysis, Node call)
    {
        return analysis.getResolvedFunction(call)
                .map(ResolvedFunction::name)
                .filter(name -> isBuiltinFunctionName(name))
                .map(CatalogSchemaFunctionName::functionName);
    }

    static boolean readsSession(Expression expression)
    {
        return expression instanceof CurrentUser || expression instanceof CurrentCatalog || expression instanceof CurrentSchema || expression instanceof CurrentPath;
    }

    private void inspectRelation(Analysis analysis, Node node)
    {
        if (node instanceof SampledRelation) {
            untracked.add(new Obstacle(TABLE_SAMPLE, "TABLESAMPLE picks other rows each time", "Filter on a hash of a key instead"));
        }
        if (node instanceof TableFunctionInvocation function && !isPure(analysis, function)) {
            untracked.add(new Obstacle(TABLE_FUNCTION, "The rows of table function %s can change without notice".formatted(function.getName()), "Store its rows in a table and read that"));
        }
    }

    private static boolean isPure(Analysis analysis, TableFunctionInvocation function)
    {
        return analysis.getTableFunctionAnalysis(function).getCatalogHandle().equals(GlobalSystemConnector.CATALOG_HANDLE)
                && PURE_TABLE_FUNCTIONS.contains(function.getName().getSuffix());
    }

    private void inspectExpressions(Analysis analysis, List<Node> nodes, List<Obstacle> clock)
    {
        for (NodeRef<Expression> reference : analysis.getTypes().keySet()) {
            Expression expression = reference.getNode();
            if (isClock(analysis, expression)) {
                clock.add(new Obstacle(CLOCK_FUNCTION, "The query reads the clock through " + expression, CLOCK_FIX));
            }
            if (expression instanceof AtTimeZone at && TypeCast.isTimeOfDay(analysis.getType(at))) {
                untracked.add(new Obstacle(CLOCK_FUNCTION, "A time of day AT TIME ZONE depends on today's date", "Convert a timestamp instead"));
            }
            analysis.getResolvedFunction(expression)
                    .filter(function -> !function.deterministic() || builtinName(analysis, expression).equals(Optional.of("current_groups")))
                    .ifPresent(function -> untracked.add(new Obstacle(
                            NON_DETERMINISTIC_FUNCTION,
                            "The query calls %s(), which is not deterministic".formatted(function.name().functionName()),
                            "Store the value in a source table, or compute it when reading the view")));
        }
        TypeCast.findAll(analysis, nodes).stream()
                .filter(TypeCast::readsClock)
                .forEach(cast -> untracked.add(new Obstacle(
                        CLOCK_FUNCTION,
                        "A cast from %s to %s depends on today's date".formatted(cast.from(), cast.to()),
                        "Convert a timestamp instead")));
    }
}
