package io.trino.server.mv.match;

import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.common.protocol.JoinUse;
import io.trino.server.mv.expression.Columns;
import io.trino.server.mv.expression.Expressions;
import io.trino.server.mv.shape.Leaf;
import io.trino.server.mv.shape.OuterJoins;
import io.trino.server.mv.shape.PlanBlock;
import io.trino.sql.ir.Expression;
import io.trino.sql.planner.Symbol;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static com.google.common.collect.Iterables.getOnlyElement;
import static io.trino.server.mv.expression.Expressions.symbols;
import static io.trino.server.mv.shape.OuterJoins.leavesRead;
import static io.trino.server.mv.shape.OuterJoins.valuesEqualTo;
import static java.util.Objects.requireNonNull;

/**
 * Names a view's joins by their tables and columns, as its refresh does. The refresh proves a join with all that the view says of the joined table.
 */
final class JoinUses
{
    private final PlanBlock view;
    private final Map<String, Leaf> tables = new HashMap<>();
    private final Map<Symbol, Expression> optionalColumns = new HashMap<>();

    JoinUses(PlanBlock view)
    {
        this.view = view;
        view.leaves().forEach(this::add);
    }

    /**
     * The leaf if it is a table, or the tables that it joins if it is an outer join.
     */
    static Stream<Leaf> tablesOf(Leaf leaf)
    {
        return withParts(leaf).filter(part -> part.content() instanceof Leaf.Table);
    }

    /**
     * The leaf, and those of an outer join's sides at any depth.
     */
    static Stream<Leaf> withParts(Leaf leaf)
    {
        Stream<Leaf> parts = leaf.content() instanceof Leaf.OuterJoin join ? join.matched().leaves().stream().flatMap(JoinUses::withParts) : Stream.empty();
        return Stream.concat(Stream.of(leaf), parts);
    }

    /**
     * The predicates that read a table.
     */
    List<Expression> conditionOf(Leaf table)
    {
        return view.predicates().stream().filter(predicate -> leavesRead(predicate).contains(table.id())).toList();
    }

    /**
     * For each column of a table that is a key of its inner join, the other table's value.
     */
    Map<Symbol, Expression> equalValues(Leaf table)
    {
        List<Expression> condition = conditionOf(table);
        Map<Symbol, Expression> values = new LinkedHashMap<>();
        for (Symbol column : symbols(condition)) {
            if (Columns.isColumn(column) && Columns.leafOf(column).equals(table.id())) {
                valuesEqualTo(column.toSymbolReference(), condition, Set.of(table.id())).forEach(value -> values.putIfAbsent(column, value));
            }
        }
        return values;
    }

    /**
     * Whether each key of a table's inner join is a bare column that no other predicate reads.
     */
    boolean hasOnlyPlainKeys(Leaf table)
    {
        List<Expression> condition = conditionOf(table);
        Set<Symbol> keys = equalValues(table).keySet();
        return condition.stream().filter(predicate -> leavesRead(predicate).size() > 1).count() == keys.size()
                && condition.stream().filter(predicate -> !Collections.disjoint(symbols(predicate), keys)).count() == keys.size();
    }

    /**
     * The columns of tables that the values are computed from, under names that are the same in any plan.
     */
    Set<String> columnsBehind(Collection<Expression> values)
    {
        return symbols(values.stream().map(this::overTables).toList()).stream()
                .filter(column -> Columns.isColumn(column) && tables.containsKey(Columns.leafOf(column)))
                .map(column -> requireNonNull(tables.get(Columns.leafOf(column))).key() + Columns.meaningOf(column))
                .collect(toImmutableSet());
    }

    /**
     * Empty unless the predicates join the table to exactly one other, which no outer join pads.
     */
    Optional<List<JoinUse>> ofInnerJoin(Leaf table, JoinUse.Kind kind)
    {
        List<Expression> condition = conditionOf(table);
        return symbols(condition).stream().anyMatch(optionalColumns::containsKey) ? Optional.empty() : of(List.of(table), condition, kind);
    }

    /**
     * One for each table of the optional side. Empty unless these hang from one table outside it, as a tree.
     */
    Optional<List<JoinUse>> ofLeftJoin(Leaf leaf, JoinUse.Kind kind)
    {
        List<Expression> condition = new ArrayList<>();
        return addConditions(leaf, condition) ? of(tablesOf(leaf).toList(), condition, kind) : Optional.empty();
    }

    private boolean addConditions(Leaf leaf, List<Expression> condition)
    {
        if (!(leaf.content() instanceof Leaf.OuterJoin join) || !join.halves().isEmpty()) {
            return leaf.content() instanceof Leaf.Table;
        }
        join.matched().predicates().forEach(predicate -> condition.add(overTables(Expressions.substitute(predicate, leaf.arguments()))));
        return join.matched().leaves().stream().allMatch(part -> addConditions(part, condition));
    }

    // Takes off one outermost table after another
    private Optional<List<JoinUse>> of(List<Leaf> joined, List<Expression> condition, JoinUse.Kind kind)
    {
        List<Leaf> pending = new ArrayList<>(joined);
        List<Expression> predicates = new ArrayList<>(condition);
        List<JoinUse> uses = new ArrayList<>();
        while (!pending.isEmpty()) {
            Optional<Leaf> outermost = pending.stream().filter(table -> isJoinedToOneTable(table, predicates)).findFirst();
            if (outermost.isEmpty()) {
                return Optional.empty();
            }
            Leaf table = outermost.get();
            Set<Symbol> keys = symbols(predicates.stream().filter(predicate -> neighborsOf(table, List.of(predicate)).size() == 1).toList());
            uses.add(new JoinUse(kind, side(requireNonNull(tables.get(getOnlyElement(neighborsOf(table, predicates)))), keys), side(table, keys)));
            predicates.removeIf(predicate -> leavesRead(predicate).contains(table.id()));
            pending.removeIf(other -> other.id().equals(table.id()));
        }
        return Optional.of(List.copyOf(uses)).filter(_ -> predicates.isEmpty() && !uses.isEmpty());
    }

    private boolean isJoinedToOneTable(Leaf table, List<Expression> predicates)
    {
        Set<String> neighbors = neighborsOf(table, predicates);
        return neighbors.size() == 1 && tables.keySet().containsAll(neighbors);
    }

    private static Set<String> neighborsOf(Leaf table, List<Expression> predicates)
    {
        return predicates.stream()
                .map(OuterJoins::leavesRead)
                .filter(leaves -> leaves.contains(table.id()))
                .flatMap(leaves -> Sets.difference(leaves, Set.of(table.id())).stream())
                .collect(toImmutableSet());
    }

    private static JoinUse.Side side(Leaf table, Set<Symbol> columns)
    {
        return new JoinUse.Side(
                table.scans().getFirst().table().getSchemaTableName(),
                columns.stream()
                        .filter(column -> Columns.isColumn(column) && Columns.leafOf(column).equals(table.id()))
                        .flatMap(column -> Columns.tableColumnName(column.toSymbolReference()).stream())
                        .toList());
    }

    private Expression overTables(Expression expression)
    {
        Expression resolved = Expressions.substitute(expression, optionalColumns);
        return resolved.equals(expression) ? expression : overTables(resolved);
    }

    private void add(Leaf leaf)
    {
        if (leaf.content() instanceof Leaf.Table) {
            tables.put(leaf.id(), leaf);
        }
        else if (leaf.content() instanceof Leaf.OuterJoin join && join.halves().isEmpty()) {
            optionalColumns.putAll(join.matched().outputs());
            join.matched().leaves().forEach(this::add);
        }
    }
}
