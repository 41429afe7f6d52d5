package io.trino.server.mv.catalog;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.Match;
import io.trino.server.mv.match.ViewRead;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.NodeAndMappings;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.Assignments;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.ProjectNode;
import io.trino.sql.planner.plan.UnionNode;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

import static com.google.common.collect.Iterables.concat;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.MISSING_AGGREGATE;
import static io.trino.server.mv.expression.Expressions.references;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.sql.ir.Booleans.TRUE;
import static io.trino.sql.ir.IrExpressions.constantNull;

/**
 * The stores of a view's distinct values. Each adds two columns after those of the view's own rows: the value, and one that marks its rows.
 *
 * @param width the number of columns that the view's own rows have
 */
public record ValueStores(int width, List<Reply.ValueStore> stores)
{
    private static final int COLUMNS_PER_STORE = 2;

    static ValueStores of(Reply.Definition definition)
    {
        return new ValueStores(definition.positions().size() - COLUMNS_PER_STORE * definition.valueStores().size(), definition.valueStores());
    }

    /**
     * The positions to read of the view's own rows, which are never none where values are read.
     */
    public List<Integer> ownColumns(ViewRead read)
    {
        List<Integer> own = read.columns().keySet().stream().filter(position -> position < width).toList();
        return own.isEmpty() && !read.columns().isEmpty() ? List.of(0) : own;
    }

    /**
     * Opens those that a match reads, as of the same moment as the view's own rows.
     *
     * @throws Rejection if they cannot be had
     */
    public Opened open(ViewCatalogs catalogs, Candidate view, Match match, ViewRows ownRows)
    {
        ViewRead read = match.read();
        ImmutableMap.Builder<Integer, ViewRows> rows = ImmutableMap.builder();
        read.columns().keySet().stream()
                .filter(position -> position >= width)
                .map(position -> (position - width) / COLUMNS_PER_STORE)
                .distinct()
                .forEach(index -> rows.put(index, catalogs.openValues(view, stores.get(index), ownRows instanceof ViewRows.CaughtUp, match.joins())));
        Opened opened = new Opened(this, read, rows.buildOrThrow());
        // It would drop the rows of values, which have no aggregates
        if (!opened.isEmpty() && !Collections.disjoint(symbols(read.filters()), opened.aggregates())) {
            throw MISSING_AGGREGATE.because("The view's distinct values include those of rows that the query does not have");
        }
        return opened;
    }

    /**
     * @param rows by the index of their store
     */
    public record Opened(ValueStores all, ViewRead read, Map<Integer, ViewRows> rows)
    {
        public boolean isEmpty()
        {
            return rows.isEmpty();
        }

        public long cost()
        {
            return rows.values().stream().mapToLong(ViewRows::cost).sum();
        }

        /**
         * The view's own rows and those of the stores together, with a field for each column that is read.
         */
        public NodeAndMappings plan(Planning planning, SqlPlanner planner, ViewRows ownRows)
        {
            List<Integer> own = all.ownColumns(read);
            if (isEmpty()) {
                return ownRows.plan(planning, planner, own);
            }
            List<NodeAndMappings> parts = new ArrayList<>();
            if (!aggregates().isEmpty() || rows.keySet().stream().noneMatch(index -> all.stores().get(index).hasEveryGroup())) {
                parts.add(widen(planning, ownRows.plan(planning, planner, own), own, Map.of()));
            }
            rows.forEach((index, values) -> {
                int valuePosition = all.width() + COLUMNS_PER_STORE * index;
                List<Integer> positions = ImmutableList.copyOf(concat(keyPositions(), List.of(valuePosition)));
                NodeAndMappings source = values.plan(planning, planner, IntStream.range(0, positions.size()).boxed().toList());
                Map<Integer, Expression> constants = new HashMap<>(Maps.toMap(all.stores().get(index).countPositions(), _ -> new Constant(BIGINT, 0L)));
                constants.put(valuePosition + 1, TRUE);
                parts.add(widen(planning, source, positions, constants));
            });
            return parts.size() == 1 ? parts.getFirst() : union(planning, parts);
        }

        private NodeAndMappings widen(Planning planning, NodeAndMappings source, List<Integer> positions, Map<Integer, Expression> constants)
        {
            Map<Integer, Expression> given = new HashMap<>(constants);
            Streams.forEachPair(positions.stream(), references(source.getFields()).stream(), given::put);
            Assignments.Builder assignments = Assignments.builder();
            List<Symbol> fields = new ArrayList<>();
            read.columns().forEach((position, column) -> {
                fields.add(planning.symbols().newSymbol(column));
                assignments.put(fields.getLast(), planning.cast(given.getOrDefault(position, constantNull(column.type())), column.type()));
            });
            return new NodeAndMappings(new ProjectNode(planning.nextId(), source.getNode(), assignments.build()), fields);
        }

        private NodeAndMappings union(Planning planning, List<NodeAndMappings> parts)
        {
            List<Symbol> fields = read.columns().values().stream().map(planning.symbols()::newSymbol).toList();
            ImmutableListMultimap.Builder<Symbol, Symbol> branches = ImmutableListMultimap.builder();
            parts.forEach(part -> Streams.forEachPair(fields.stream(), part.getFields().stream(), branches::put));
            List<PlanNode> sources = parts.stream().map(NodeAndMappings::getNode).toList();
            return new NodeAndMappings(new UnionNode(planning.nextId(), sources, branches.build(), fields), fields);
        }

        private Collection<Symbol> aggregates()
        {
            return Maps.filterKeys(read.columns(), position -> position < all.width() && !keyPositions().contains(position)).values();
        }

        private List<Integer> keyPositions()
        {
            return all.stores().getFirst().keyPositions();
        }
    }
}
