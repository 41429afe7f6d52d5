package io.trino.server.mv.random;

import com.google.common.collect.ImmutableList;
import io.trino.server.mv.random.Query.Shape;
import io.trino.server.mv.random.Query.Source;

import java.util.ArrayList;
import java.util.List;

import static io.trino.server.mv.random.Kind.INTEGER;

/**
 * Makes queries on base tables that a view can answer, or nearly can.
 */
record DerivedQueries(Dice dice, Sources sources)
{
    Query from(Query view)
    {
        List<Term> stored = new ArrayList<>(view.keys());
        if (view.shape() == Shape.STAR) {
            // The columns of now, which may not be those that the view stores
            String alias = view.source().alias();
            stored.addAll(sources.has(alias) ? sources.source(alias).columns() : view.source().columns());
        }
        if (stored.isEmpty()) {
            return view;
        }
        Terms terms = new Terms(dice, stored);
        return switch (dice.below(10)) {
            case 0 -> view;
            case 1, 2 -> view.withFilters(ImmutableList.<Term>builder().addAll(view.filters()).add(terms.condition()).build());
            case 3 -> view.withFilters(otherRange(view, terms));
            case 4, 5 -> select(view, dice.several(1, 2, () -> terms.over(dice.pick(stored))));
            case 6 -> select(view, List.of(sibling(dice.pick(stored), terms)));
            case 7 -> select(view, view.isGrouped() ? dice.subset(stored) : dice.shuffled(stored));
            case 8 -> new Query(view.source(), view.filters(), Shape.GROUPS, dice.several(0, 1, terms::any), List.of(terms.aggregate()), List.of());
            default -> joined(view, dice.pick(stored));
        };
    }

    private List<Term> otherRange(Query view, Terms terms)
    {
        List<Term> bounded = view.filters().stream().flatMap(filter -> filter.operands().stream()).toList();
        return bounded.isEmpty() || dice.oneIn(2) ? List.of() : List.of(terms.comparison(dice.pick(bounded)));
    }

    // Another function of the same operand, as hour(x) is to date_trunc('hour', x)
    private Term sibling(Term stored, Terms terms)
    {
        return terms.over(stored.operands().isEmpty() ? stored : stored.operands().getFirst());
    }

    private static Query select(Query view, List<Term> keys)
    {
        if (!view.isGrouped()) {
            return new Query(view.source(), view.filters(), Shape.ROWS, keys, List.of(), List.of());
        }
        List<Term> aggregates = view.measures().stream().filter(measure -> measure.sql().matches("(sum|count|count_if|avg|min|max|bool_or)\\(.*")).toList();
        if (keys.isEmpty() && aggregates.isEmpty()) {
            return view;
        }
        return new Query(view.source(), view.filters(), Shape.GROUPS, keys, aggregates, List.of());
    }

    private Query joined(Query view, Term stored)
    {
        Query rows = new Query(view.source(), view.filters(), Shape.ROWS, List.of(stored), List.of(), List.of());
        Source other = sources.source(Sources.DIMENSION);
        Terms left = new Terms(dice, List.of(new Term("q.c0", stored.kind())));
        Terms right = new Terms(dice, other.columns());
        String sql = "(%s) q %s %s ON %s AND %s".formatted(
                rows.markedSql(),
                dice.pick("JOIN", "LEFT JOIN"),
                other.sql(),
                left.condition().sql(),
                right.condition().sql());
        Source source = new Source(sql, "q", other.columns());
        return new Query(
                source,
                List.of(),
                Shape.GROUPS,
                List.of(dice.pick(other.columns().stream().filter(column -> !column.kind().hasTwins()).toList())),
                List.of(new Term("count(*)", INTEGER)),
                List.of());
    }
}
