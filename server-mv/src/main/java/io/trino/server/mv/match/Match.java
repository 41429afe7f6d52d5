package io.trino.server.mv.match;

import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.Leaf;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.NodeAndMappings;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.PlanNode;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableMap.toImmutableMap;

/**
 * How a site's result is computed from a view's rows.
 *
 * @param columns the view's columns that are read, by position, with the symbols that they must be given in
 * @param covered the leaves of the site that the view stands in for
 * @param filters over those symbols, and maybe others
 * @param remainder present if the view holds only part of the rows
 * @param wantsWholeView whether the query, on its base tables, would compute each of the view's rows and columns
 * @param plan builds the site's replacement on the view's rows, which include the remainder
 */
public record Match(Site site, Map<Integer, Symbol> columns, List<Leaf> covered, List<Expression> filters, Optional<Remainder> remainder, boolean wantsWholeView, UnaryOperator<PlanNode> plan)
{
    /**
     * @param stored a symbol for each of the view's columns
     */
    static Map<Integer, Symbol> columnsAmong(Collection<Symbol> stored, Set<Symbol> read)
    {
        List<Symbol> symbols = List.copyOf(stored);
        return IntStream.range(0, symbols.size()).filter(position -> read.contains(symbols.get(position))).boxed().collect(toImmutableMap(position -> position, symbols::get));
    }

    /**
     * The rows that {@link #plan} takes.
     *
     * @param view has a field for each of {@link #columns}, of any type that was stored for it
     */
    public PlanNode rows(Planning planning, NodeAndMappings view)
    {
        Map<Symbol, Symbol> symbols = Maps.toMap(columns.values(), column -> remainder.isPresent() ? planning.symbols().newSymbol(column) : column);
        Map<Symbol, Expression> values = new LinkedHashMap<>();
        Streams.forEachPair(symbols.values().stream(), view.getFields().stream(), (symbol, field) -> values.put(symbol, planning.cast(field.toSymbolReference(), symbol.type())));
        PlanNode stored = Plans.select(planning, view.getNode(), values);
        return remainder.map(rest -> rest.addTo(planning, stored, symbols)).orElse(stored);
    }
}
