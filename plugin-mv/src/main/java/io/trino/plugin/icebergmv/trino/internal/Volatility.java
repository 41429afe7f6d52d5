package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableSet;
import io.trino.connector.system.GlobalSystemConnector;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.common.semantics.FunctionTraits;
import io.trino.sql.analyzer.Analysis;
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
import io.trino.sql.tree.SampledRelation;
import io.trino.sql.tree.TableFunctionInvocation;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

import static io.trino.plugin.icebergmv.common.reason.ReasonCode.CLOCK_FUNCTION;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.NON_DETERMINISTIC_FUNCTION;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.TABLE_FUNCTION;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.TABLE_SAMPLE;
import static io.trino.plugin.icebergmv.common.semantics.Dependency.CLOCK;

/**
 * Finds why a query's rows can differ while no source changes.
 */
final class Volatility
{
    private static final Set<String> PURE_TABLE_FUNCTIONS = ImmutableSet.of("sequence", "exclude_columns");
    private static final String CLOCK_FIX = "Use the clock only in WHERE, in the view's own query, or compute this value when reading the view";

    private final List<Reason> untracked = new ArrayList<>();
    private final List<Reason> plainClock = new ArrayList<>();

    Volatility(Analysis analysis, List<Node> nodes, Dependencies dependencies)
    {
        nodes.forEach(node -> inspectRelation(analysis, node));
        for (Dependencies.Use use : dependencies.uses()) {
            reasonFor(use).ifPresent((use.dependency() == CLOCK && !use.inRoutine() ? plainClock : untracked)::add);
        }
    }

    Optional<Reason> any()
    {
        return beyondPlainClock().or(() -> plainClock.stream().findFirst());
    }

    /**
     * Leaves out the clock functions that the query or its views call, which an incremental refresh can follow.
     */
    Optional<Reason> beyondPlainClock()
    {
        return untracked.stream().findFirst();
    }

    static boolean isClock(Analysis analysis, Node node)
    {
        return switch (node) {
            case CurrentDate _, CurrentTime _, CurrentTimestamp _, LocalTime _, LocalTimestamp _ -> true;
            case FunctionCall call -> Dependencies.invocation(analysis, call).filter(global -> FunctionTraits.dependencies(global).contains(CLOCK)).isPresent();
            default -> false;
        };
    }

    static boolean readsSession(Expression expression)
    {
        return expression instanceof CurrentUser
                || expression instanceof CurrentCatalog
                || expression instanceof CurrentSchema
                || expression instanceof CurrentPath;
    }

    private void inspectRelation(Analysis analysis, Node node)
    {
        if (node instanceof SampledRelation) {
            untracked.add(new Reason(TABLE_SAMPLE, "TABLESAMPLE picks other rows each time", "Filter on a hash of a key instead"));
        }
        if (node instanceof TableFunctionInvocation function && !isPure(analysis, function)) {
            untracked.add(new Reason(
                    TABLE_FUNCTION,
                    "The rows of table function %s can change without notice".formatted(function.getName()),
                    "Store its rows in a table and read that"));
        }
    }

    private static boolean isPure(Analysis analysis, TableFunctionInvocation function)
    {
        return analysis.getTableFunctionAnalysis(function).getCatalogHandle().equals(GlobalSystemConnector.CATALOG_HANDLE)
                && PURE_TABLE_FUNCTIONS.contains(function.getName().getSuffix());
    }

    private static Optional<Reason> reasonFor(Dependencies.Use use)
    {
        return switch (use.dependency()) {
            case CLOCK -> Optional.of(new Reason(CLOCK_FUNCTION, "The query reads the clock through " + use.subject(), CLOCK_FIX));
            case TODAY -> Optional.of(new Reason(CLOCK_FUNCTION, "The query depends on today's date through " + use.subject(), "Convert a timestamp instead"));
            case RANDOMNESS -> Optional.of(new Reason(
                    NON_DETERMINISTIC_FUNCTION,
                    "The query calls %s, which is not deterministic".formatted(use.subject()),
                    "Store the value in a source table, or compute it when reading the view"));
            case CALLER -> Optional.of(new Reason(
                    NON_DETERMINISTIC_FUNCTION,
                    "%s reads %s, which can differ between sessions".formatted(use.inRoutine() ? "A routine" : "The query", use.subject()),
                    use.inRoutine() ? "Pass the value to the routine as an argument" : "Compute it when reading the view"));
            case ANYTHING -> Optional.of(new Reason(
                    NON_DETERMINISTIC_FUNCTION,
                    "The query uses %s, which another plugin runs, and which may read the clock or the session".formatted(use.subject()),
                    "If its result depends on its arguments alone, name it in the catalog's mv.pure-functions"));
            case TIME_ZONE, LANGUAGE -> Optional.empty();
        };
    }
}
