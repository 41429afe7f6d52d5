package io.trino.plugin.icebergmv.algebra;

import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

/**
 * Prints expressions, given the SQL of the columns in scope.
 */
record ScalarPrinter(Map<Column, String> local, Map<Column, String> outer)
{
    String print(Scalar scalar)
    {
        return switch (scalar) {
            case Column column -> requireNonNull(local.getOrDefault(column, outer.get(column)), "column is not in scope");
            case Scalar.Clock clock -> clock.sql();
            case Scalar.Equal equal -> "(" + print(equal.left()) + " = " + print(equal.right()) + ")";
            case Scalar.Fragment fragment -> {
                StringBuilder sql = new StringBuilder(fragment.text().getFirst());
                for (int i = 0; i < fragment.arguments().size(); i++) {
                    sql.append(print(fragment.arguments().get(i))).append(fragment.text().get(i + 1));
                }
                yield sql.toString();
            }
        };
    }

    String list(List<? extends Scalar> scalars)
    {
        return scalars.stream().map(this::print).collect(joining(", "));
    }

    String call(Call call, boolean ignoreNulls)
    {
        // Quoted, because the grammar has forms of its own for some names
        String name = call.function().startsWith("\"") ? call.function() : Sql.identifier(call.function());
        return name + "(" + (call.distinct() ? "DISTINCT " : "") + list(call.arguments()) + orderBy(call.order()) + ")"
                + (call.filter().equals(TRUE) ? "" : " FILTER (WHERE " + print(call.filter()) + ")")
                + (ignoreNulls ? " IGNORE NULLS" : "");
    }

    String over(Window.Over over, List<Column> partition)
    {
        return call(over.call(), over.ignoreNulls()) + " OVER ("
                + (partition.isEmpty() ? "" : "PARTITION BY " + list(partition))
                + orderBy(over.order())
                + over.frame().map(frame -> " " + print(frame)).orElse("") + ")";
    }

    String orderBy(List<SortKey> order)
    {
        return order.isEmpty() ? "" : order.stream()
                .map(key -> print(key.column()) + (key.ascending() ? "" : " DESC") + (key.nullsFirst() ? " NULLS FIRST" : ""))
                .collect(joining(", ", " ORDER BY ", ""));
    }
}
