package io.trino.server.mv.match;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.expression.Planning;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.NodeAndMappings;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.FilterNode;
import io.trino.sql.planner.plan.PlanNode;

import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.Iterables.concat;
import static io.trino.server.mv.expression.Expressions.substitute;
import static io.trino.sql.ir.IrUtils.and;

/**
 * What a match reads of a view.
 *
 * @param columns by position, with the symbols that they must be given in
 * @param filters over those symbols, and maybe others
 * @param remainder present if the view holds only part of the rows
 * @param wantsWholeView whether the query, on its base tables, would compute each of the view's rows and columns
 * @param periods what is computed from the periods that the view stores, and is right only in some
 */
public record ViewRead(Map<Integer, Symbol> columns, List<Expression> filters, Optional<Remainder> remainder, boolean wantsWholeView, Periods periods)
{
    public sealed interface Periods {}

    /**
     * In which periods the values are right depends on the view's rows.
     */
    record Unsettled(PeriodEdges edges)
            implements Periods {}

    /**
     * @param kept select the stored rows on which the values are right
     */
    record Settled(List<Expression> kept, Map<Symbol, Expression> values)
            implements Periods {}

    public ViewRead(Map<Integer, Symbol> columns, List<Expression> filters, Optional<Remainder> remainder, boolean wantsWholeView)
    {
        this(columns, filters, remainder, wantsWholeView, new Settled(List.of(), Map.of()));
    }

    /**
     * With the periods that the query splits in the remainder. Only then can its {@link #rows} be planned.
     *
     * @throws Rejection if those cannot be told
     */
    public ViewRead settle(TimeFacts facts)
    {
        return periods instanceof Unsettled(PeriodEdges edges) ? edges.settle(this, facts) : this;
    }

    /**
     * @param stored a symbol for each of the view's columns
     */
    static Map<Integer, Symbol> columnsAmong(Collection<Symbol> stored, Set<Symbol> read)
    {
        ImmutableMap.Builder<Integer, Symbol> columns = ImmutableMap.builder();
        int position = 0;
        for (Symbol symbol : stored) {
            if (read.contains(symbol)) {
                columns.put(position, symbol);
            }
            position++;
        }
        return columns.buildOrThrow();
    }

    /**
     * The rows that {@link Match#plan} takes.
     *
     * @param view has a field for each of {@link #columns}, of any type that was stored for it
     */
    public PlanNode rows(Planning planning, NodeAndMappings view)
    {
        Settled settled = (Settled) periods;
        List<Symbol> outputs = ImmutableList.copyOf(concat(columns.values(), settled.values().keySet()));
        Map<Symbol, Symbol> symbols = Maps.toMap(outputs, column -> remainder.isPresent() ? planning.symbols().newSymbol(column) : column);
        Map<Symbol, Expression> fields = new HashMap<>();
        Streams.forEachPair(
                columns.values().stream(),
                view.getFields().stream(),
                (column, field) -> fields.put(column, planning.cast(field.toSymbolReference(), column.type())));

        Map<Symbol, Expression> values = new LinkedHashMap<>();
        symbols.forEach((column, symbol) -> values.put(symbol, substitute(settled.values().getOrDefault(column, column.toSymbolReference()), fields)));
        PlanNode kept = settled.kept().isEmpty() ? view.getNode() : new FilterNode(planning.nextId(), view.getNode(), substitute(and(settled.kept()), fields));
        PlanNode stored = Plans.select(planning, kept, values);
        return remainder.map(rest -> rest.addTo(planning, stored, symbols)).orElse(stored);
    }
}
