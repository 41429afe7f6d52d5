package io.trino.server.mv.random;

import com.google.common.collect.ImmutableList;
import io.trino.server.mv.random.Query.Shape;
import io.trino.server.mv.random.Query.Source;

import java.util.ArrayList;
import java.util.List;

import static io.trino.server.mv.random.Kind.ARRAY;
import static io.trino.server.mv.random.Kind.BOOLEAN;
import static io.trino.server.mv.random.Kind.DOUBLE;
import static io.trino.server.mv.random.Kind.INTEGER;
import static io.trino.server.mv.random.Kind.TEXT;

/**
 * Makes the queries of views, over the columns that the sources have now.
 */
record ViewQueries(Dice dice, Sources sources)
{
    private static final String SUBQUERY = "s";
    private static final Term COUNT = new Term("count(*)", INTEGER);

    // Each has a key, a condition on that key, and an expression that fails on rows that do not meet the condition
    private static final List<Guard> GUARDS = List.of(
            new Guard(INTEGER, "%s", INTEGER, "%s <> 0", "10 / %s"),
            new Guard(INTEGER, "CAST(%s AS double)", DOUBLE, "%s > 0", "10 / %s"),
            new Guard(INTEGER, "(%s = 0)", BOOLEAN, "NOT %s", "7 %% %s"),
            new Guard(TEXT, "%s", TEXT, "%s IN ('5', '12')", "CAST(%s AS integer)"));

    private record Guard(Kind operand, String key, Kind keyKind, String condition, String fallible) {}

    Query next()
    {
        return over(dice.oneIn(10) ? subquery() : source());
    }

    private Query over(Source source)
    {
        Terms terms = new Terms(dice, source.columns());
        List<Term> filters = dice.oneIn(3) ? List.of(terms.condition()) : List.of();
        return switch (dice.below(16)) {
            case 0, 1 -> new Query(source, filters, Shape.STAR, besideStar(source, terms), List.of(), List.of());
            case 2, 3, 4, 5 -> new Query(source, filters, Shape.ROWS, dice.several(2, 5, terms::any), List.of(), List.of());
            case 6 -> new Query(source, filters, Shape.ROWS, dice.several(1, 3, terms::any), List.of(window(terms)), List.of());
            case 7 -> new Query(source, filters, Shape.DISTINCT, dice.several(1, 3, terms::any), List.of(), List.of());
            case 8 -> guarded(source, terms);
            case 9 -> new Query(source, filters, Shape.ROLLUP, dice.several(1, 2, () -> dice.pick(source.columns())), measures(terms), List.of());
            default -> grouped(source, filters, terms);
        };
    }

    // A subquery's columns have the names that these would get
    private List<Term> besideStar(Source source, Terms terms)
    {
        return source.alias().equals(SUBQUERY) ? List.of() : dice.several(0, 2, terms::any);
    }

    private Query grouped(Source source, List<Term> filters, Terms terms)
    {
        List<Term> keys = dice.several(dice.oneIn(6) ? 0 : 1, 2, terms::any);
        List<Term> measures = new ArrayList<>(measures(terms));
        // What an expression makes of a key with twins depends on the one that stands for the group
        List<Term> exactKeys = keys.stream().filter(key -> !key.kind().hasTwins()).toList();
        if (!exactKeys.isEmpty() && dice.oneIn(3)) {
            measures.add(new Terms(dice, exactKeys).over(dice.pick(exactKeys)));
        }
        List<Term> having = dice.oneIn(5) ? List.of(terms.comparison(dice.pick(keys.isEmpty() || dice.oneIn(2) ? measures : keys))) : List.of();
        return new Query(source, filters, Shape.GROUPS, keys, measures, having);
    }

    private List<Term> measures(Terms terms)
    {
        if (dice.oneIn(8)) {
            return dice.several(2, 3, () -> new Term("count(DISTINCT %s)".formatted(dice.pick(terms.scope()).sql()), INTEGER));
        }
        return ImmutableList.<Term>builder().addAll(dice.several(1, 3, terms::aggregate)).addAll(dice.subset(List.of(COUNT))).build();
    }

    private Query guarded(Source source, Terms terms)
    {
        Guard guard = dice.pick(GUARDS);
        String operand = terms.of(guard.operand()).sql();
        Term key = new Term(guard.key().formatted(operand), guard.keyKind());
        String condition = guard.condition().formatted(key.sql());
        List<Term> measures = List.of(new Term("%s(%s)".formatted(dice.pick("sum", "max"), guard.fallible().formatted(operand)), INTEGER));
        if (dice.oneIn(4)) {
            return new Query(source, List.of(new Term(condition, BOOLEAN)), Shape.GROUPS, List.of(key), measures, List.of());
        }
        String having = dice.pick("%s", "%s AND count(*) < 3", "(%s OR (%s IS NULL AND count(*) > 1))").formatted(condition, key.sql());
        return new Query(source, List.of(), Shape.GROUPS, List.of(key), measures, List.of(new Term(having, BOOLEAN)));
    }

    private static Term window(Terms terms)
    {
        String function = terms.dice().pick("count(%s)", "sum(%s)", "max(%s)").formatted(terms.of(INTEGER).sql());
        return new Term("%s OVER (PARTITION BY %s)".formatted(function, terms.any().sql()), INTEGER);
    }

    private Source source()
    {
        Source main = sources.source(dice.oneIn(8) ? Sources.LOGICAL_VIEW : Sources.FACTS);
        Source other = sources.source(Sources.DIMENSION);
        Terms left = new Terms(dice, main.columns());
        Terms right = new Terms(dice, other.columns());
        return switch (dice.below(20)) {
            case 0, 1, 2 -> extend(
                    main,
                    "%s %s ON %s = %s".formatted(
                            dice.pick("JOIN", "JOIN", "JOIN", "JOIN", "LEFT JOIN", "FULL JOIN"),
                            other.sql(),
                            left.of(INTEGER).sql(),
                            right.of(INTEGER).sql()),
                    other.columns());
            case 3 -> extend(main, "CROSS JOIN UNNEST(%s) n(element)".formatted(left.of(ARRAY).sql()), List.of(new Term("n.element", INTEGER)));
            default -> main;
        };
    }

    private static Source extend(Source source, String join, List<Term> columns)
    {
        return new Source(source.sql() + " " + join, source.alias(), ImmutableList.<Term>builder().addAll(source.columns()).addAll(columns).build());
    }

    private Source subquery()
    {
        while (true) {
            Query inner = over(source());
            List<Term> outputs = inner.outputs();
            if (outputs.isEmpty() || (inner.isGrouped() && outputs.stream().anyMatch(output -> output.kind().hasTwins()))) {
                continue;
            }
            List<Term> columns = new ArrayList<>();
            for (Term output : outputs) {
                columns.add(new Term(SUBQUERY + ".c" + columns.size(), output.kind()));
            }
            String sql = inner.markedSql();
            if (dice.oneIn(3)) {
                Query branch = inner.withFilters(List.of(new Terms(dice, inner.source().columns()).condition()));
                sql += " UNION ALL " + branch.markedSql();
            }
            return new Source("(" + sql + ") " + SUBQUERY, SUBQUERY, columns);
        }
    }
}
