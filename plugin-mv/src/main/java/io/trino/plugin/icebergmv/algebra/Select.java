package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableSet;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

/**
 * One SELECT in the making. Operators are folded into it for as long as that keeps their meaning, since each level of SQL takes time to analyze.
 */
final class Select
{
    private final Map<Column, String> values;
    private final Set<Column> computed = new HashSet<>();
    private final List<String> conditions = new ArrayList<>();
    private String from;
    private boolean joined;
    private boolean hasSubquery;
    private Optional<String> ending = Optional.empty();

    Select(String from, Map<Column, String> values)
    {
        this.from = from;
        this.values = new LinkedHashMap<>(values);
    }

    Map<Column, String> values()
    {
        return values;
    }

    /**
     * Whether an operator that reads these columns can be folded in.
     */
    boolean offers(Set<Column> columns)
    {
        return ending.isEmpty() && Collections.disjoint(columns, computed);
    }

    /**
     * Whether there is nothing but a FROM clause.
     */
    boolean isBare()
    {
        return ending.isEmpty() && computed.isEmpty() && conditions.isEmpty();
    }

    String asRightOperand()
    {
        return joined ? "(" + from + ")" : from;
    }

    void join(String clause)
    {
        from = from + " " + clause;
        joined = true;
    }

    void where(String condition)
    {
        conditions.add(condition);
    }

    void compute(Column column, String sql)
    {
        values.put(column, sql);
        computed.add(column);
    }

    void computeSubquery(Column column, String sql)
    {
        compute(column, sql);
        hasSubquery = true;
    }

    boolean hasSubquery()
    {
        return hasSubquery;
    }

    void copy(Column column, Column source, String sql)
    {
        values.put(column, sql);
        if (computed.contains(source) || !values.containsKey(source)) {
            computed.add(column);
        }
    }

    void keep(Collection<Column> columns)
    {
        Set<Column> kept = ImmutableSet.copyOf(columns);
        values.keySet().retainAll(kept);
        computed.retainAll(kept);
    }

    /**
     * After this, only a choice of columns can be folded in.
     */
    void end(String clauses)
    {
        ending = Optional.of(clauses);
    }

    String toSql(List<Column> columns, IntFunction<String> alias)
    {
        // SQL has no relation without columns
        String items = columns.isEmpty() ? "0 AS c" : IntStream.range(0, columns.size())
                .mapToObj(i -> requireNonNull(values.get(columns.get(i)), "column is not in scope") + " AS " + alias.apply(i))
                .collect(joining(", "));
        return "SELECT " + items + " FROM " + from + (conditions.isEmpty() ? "" : " WHERE " + String.join(" AND ", conditions)) + ending.orElse("");
    }
}
