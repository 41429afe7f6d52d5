package io.trino.server.mv.match;

import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.expression.Columns;
import io.trino.server.mv.expression.Translator;
import io.trino.server.mv.shape.AggregateCall;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.spi.type.Type;
import io.trino.sql.ir.Cast;
import io.trino.sql.ir.Expression;
import io.trino.sql.ir.Reference;
import io.trino.sql.planner.Symbol;

import java.util.Collection;
import java.util.List;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.FILTER_NOT_IMPLIED;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.MISSING_AGGREGATE;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.MISSING_COLUMN;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.TOO_COARSE;
import static io.trino.server.mv.expression.Expressions.symbols;

/**
 * Words for the rejections that name columns, or that several places give.
 */
public final class Reasons
{
    private Reasons() {}

    public static Rejection filterNotImplied(List<Expression> predicates)
    {
        return FILTER_NOT_IMPLIED.because(
                "The view's filter or join condition on %s drops rows that the query needs. Widen it in the view, or narrow the query"
                        .formatted(names(symbols(predicates))));
    }

    static Rejection droppedGroups()
    {
        return TOO_COARSE.because("The view drops groups with HAVING, so it answers only queries with the same grouping and a HAVING at least as strict");
    }

    /**
     * @throws Rejection that names the columns which are missing
     */
    static Expression translate(Translator translator, Expression expression, boolean grouped)
    {
        return translator.translate(expression).orElseThrow(() -> translator.whyPeriodsFallShort(expression)
                .orElseGet(() -> missingColumns(translator.missingFor(expression), grouped)));
    }

    /**
     * The same for a block. A joined leaf may do anything with its arguments, so a value that is only equal will not do for them.
     */
    static PlanBlock translate(Translator translator, PlanBlock block, boolean grouped)
    {
        PlanBlock translated = block.map(expression -> translate(translator, expression, grouped));
        if (!translated.leaves().stream().flatMap(leaf -> leaf.arguments().values().stream()).allMatch(translator::isIdentical)) {
            throw MISSING_COLUMN.because(
                    "The query joins on a key of the view whose equal values can differ, as in their time zone. Group the view by what the join reads of it");
        }
        return translated;
    }

    public static Rejection missingColumns(List<Symbol> columns, boolean grouped)
    {
        return MISSING_COLUMN.because("The query needs %s, which the view does not store%s".formatted(
                names(columns),
                grouped ? " in enough detail. Add it to the view's SELECT and GROUP BY" : ". Add it to the view's SELECT"));
    }

    public static Rejection missingAggregate(AggregateCall call)
    {
        String aggregate = "%s(%s%s)%s".formatted(
                call.function().name().functionName(),
                call.distinct() ? "DISTINCT " : "",
                call.arguments().isEmpty() ? "*" : argumentsOf(call),
                call.filter().isPresent() ? " FILTER" : "");
        return MISSING_AGGREGATE.because(
                "The query's %s cannot be computed from the view's groups. Store that aggregate at the query's grouping, or group by its inputs"
                        .formatted(aggregate));
    }

    // The view may well have the same aggregate of the bare columns
    private static String argumentsOf(AggregateCall call)
    {
        Expression first = Numbers.withoutLosslessCasts(call.arguments().getFirst());
        String columns = names(symbols(call.arguments()));
        if (first instanceof Cast(Reference _, Type type, _)) {
            return "%s cast to %s".formatted(columns, type.getDisplayName());
        }
        return first instanceof Reference ? columns : "an expression of " + columns;
    }

    private static String names(Collection<Symbol> columns)
    {
        List<String> names = columns.stream().flatMap(column -> Columns.tableColumnName(column.toSymbolReference()).stream()).distinct().toList();
        return names.isEmpty() ? "a computed value" : String.join(", ", names);
    }
}
