package io.trino.server.mv.match;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.server.mv.expression.Planning;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.NodeAndMappings;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.PlanNode;

import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What a match reads of a view.
 *
 * @param columns by position, with the symbols that they must be given in
 * @param filters over those symbols, and maybe others
 * @param remainder present if the view holds only part of the rows
 * @param wantsWholeView whether the query, on its base tables, would compute each of the view's rows and columns
 */
public record ViewRead(Map<Integer, Symbol> columns, List<Expression> filters, Optional<Remainder> remainder, boolean wantsWholeView)
{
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
        Map<Symbol, Symbol> symbols = Maps.toMap(columns.values(), column -> remainder.isPresent() ? planning.symbols().newSymbol(column) : column);
        Map<Symbol, Expression> values = new LinkedHashMap<>();
        Iterator<Symbol> fields = view.getFields().iterator();
        for (Symbol symbol : symbols.values()) {
            values.put(symbol, planning.cast(fields.next().toSymbolReference(), symbol.type()));
        }
        PlanNode stored = Plans.select(planning, view.getNode(), values);
        return remainder.map(rest -> rest.addTo(planning, stored, symbols)).orElse(stored);
    }
}
