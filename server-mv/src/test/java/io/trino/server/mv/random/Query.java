package io.trino.server.mv.random;

import com.google.common.collect.ImmutableList;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

import static java.util.stream.Collectors.joining;

/**
 * One {@code SELECT}, kept in parts so that others can be derived from it.
 *
 * @param keys the grouping keys, or the expressions of a query that does not group
 * @param measures aggregates and expressions of the keys, or the windows of a query that does not group
 */
record Query(Source source, List<Term> filters, Shape shape, List<Term> keys, List<Term> measures, List<Term> having)
{
    enum Shape
    {
        ROWS, STAR, GROUPS, ROLLUP, DISTINCT
    }

    /**
     * @param alias of the relation that a star expands
     */
    record Source(String sql, String alias, List<Term> columns) {}

    boolean isGrouped()
    {
        return shape != Shape.ROWS && shape != Shape.STAR;
    }

    List<Term> outputs()
    {
        return ImmutableList.<Term>builder().addAll(keys).addAll(measures).build();
    }

    Query withFilters(List<Term> newFilters)
    {
        return new Query(source, newFilters, shape, keys, measures, having);
    }

    String sql()
    {
        return markedSql().replace("@", "");
    }

    String sqlWithOtherLambdaArguments()
    {
        return markedSql().replace("@", "other_");
    }

    String markedSql()
    {
        List<String> items = new ArrayList<>();
        if (shape == Shape.STAR) {
            items.add(source.alias() + ".*");
        }
        List<Term> outputs = outputs();
        for (int index = 0; index < outputs.size(); index++) {
            items.add(outputs.get(index).sql() + " AS c" + index);
        }
        String grouping = switch (shape) {
            case ROWS, STAR, DISTINCT -> "";
            case GROUPS -> clause(" GROUP BY ", keys, ", ");
            case ROLLUP -> " GROUP BY ROLLUP (%s)".formatted(clause("", keys, ", "));
        };
        return (shape == Shape.DISTINCT ? "SELECT DISTINCT " : "SELECT ") + String.join(", ", items) + from() + grouping + clause(" HAVING ", having, " AND ");
    }

    /**
     * A query for the values that may stand for their equals, as a group's key or as its least or greatest.
     */
    Optional<String> representatives()
    {
        List<Term> candidates = Stream.concat(keys.stream(), measures.stream().flatMap(measure -> measure.operands().stream()))
                .filter(term -> term.kind().hasTwins())
                .toList();
        if (!isGrouped() || candidates.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of((clause("SELECT ", candidates, ", ") + from()).replace("@", ""));
    }

    private String from()
    {
        return " FROM " + source.sql() + clause(" WHERE ", filters, " AND ");
    }

    private static String clause(String keyword, List<Term> terms, String separator)
    {
        return terms.isEmpty() ? "" : terms.stream().map(Term::sql).collect(joining(separator, keyword, ""));
    }
}
