package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.math.LongMath;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Limit;
import io.trino.plugin.icebergmv.algebra.Literals;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.RepeatedOperands;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalar.Fragment;
import io.trino.plugin.icebergmv.algebra.SortKey;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.algebra.Scalars.integer;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

/**
 * A query that wants only the first rows of each partition: a LIMIT, or a filter on {@code row_number()} or {@code rank()}.
 *
 * @param place a row's number or rank
 * @param count the greatest place that the query wants
 * @param above the projections and filters from the places to the query's columns
 * @param bound the conjunct among them that holds for exactly the places up to the count, if one does
 */
record FirstRows(
        Relation query,
        Relation input,
        List<Column> partition,
        List<SortKey> order,
        boolean withTies,
        Column place,
        long count,
        List<Relation> above,
        Optional<Scalar> bound)
{
    // Trino keeps the first rows in a heap only up to the greatest integer
    private static final long MAX_COUNT = 1_000_000_000;

    private record Bound(Scalar conjunct, long count, boolean isExact) {}

    static Optional<FirstRows> of(Relation query)
    {
        List<Relation> above = new ArrayList<>();
        Relation node = query;
        while (node instanceof Project || node instanceof Filter) {
            above.addFirst(node);
            node = node.inputs().getFirst();
        }
        if (new Top(node, above).readsClock()) {
            return Optional.empty();
        }
        Optional<FirstRows> ranking = switch (node) {
            case Limit limit -> ofLimit(query, limit, above);
            case Window window when window.calls().size() == 1 -> ofWindow(query, window, above);
            default -> Optional.empty();
        };
        return ranking.filter(found -> found.count() > 0);
    }

    private static Optional<FirstRows> ofLimit(Relation query, Limit limit, List<Relation> above)
    {
        long count = LongMath.saturatedAdd(limit.offset(), limit.count().orElse(Long.MAX_VALUE));
        // An offset can split rows that tie
        if (count > MAX_COUNT || count == limit.offset() || (limit.withTies() && limit.offset() > 0)) {
            return Optional.empty();
        }
        Column place = new Column(BIGINT);
        Scalar bound = sql(BOOLEAN, "(? <= ?)", place, integer(count));
        List<Scalar> conjuncts = limit.offset() == 0 ? List.of(bound) : List.of(bound, sql(BOOLEAN, "(? > ?)", place, integer(limit.offset())));
        List<Relation> steps = Relation.concat(List.of(new Filter(limit, conjuncts)), above);
        return Optional.of(new FirstRows(query, limit.input(), List.of(), limit.order(), limit.withTies(), place, count, steps, Optional.of(bound)));
    }

    private static Optional<FirstRows> ofWindow(Relation query, Window window, List<Relation> above)
    {
        Column place = window.calls().keySet().iterator().next();
        Window.Over over = requireNonNull(window.calls().get(place));
        String function = over.call().function();
        Map<Column, Column> copies = new Top(window, above).originals();
        return above.stream()
                .flatMap(step -> step instanceof Filter filter ? filter.conjuncts().stream() : Stream.empty())
                .flatMap(conjunct -> boundOf(conjunct, value -> value instanceof Column && value.replace(copies).equals(place)).stream())
                .min(comparingLong(Bound::count))
                .filter(bound -> function.equals("row_number") || function.equals("rank") || (function.equals("dense_rank") && bound.count() == 1))
                .map(bound -> new FirstRows(
                        query,
                        window.input(),
                        window.partition(),
                        over.order(),
                        !function.equals("row_number"),
                        place,
                        bound.count(),
                        above,
                        Optional.of(bound.conjunct()).filter(_ -> bound.isExact())));
    }

    private static Optional<Bound> boundOf(Scalar conjunct, Predicate<Scalar> isPlace)
    {
        List<Scalar> operands = conjunct.arguments();
        if (conjunct instanceof Fragment between && between.text().equals(RepeatedOperands.BETWEEN) && isPlace.test(operands.getFirst())) {
            return Literals.smallInteger(operands.getLast()).map(count -> new Bound(conjunct, count, false));
        }
        if (operands.size() != 2 || operands.stream().noneMatch(isPlace)) {
            return Optional.empty();
        }
        boolean isFlipped = isPlace.test(operands.getLast());
        String operator = switch (conjunct) {
            case Scalar.Equal _ -> "=";
            case Fragment comparison when comparison.kind() == Fragment.Kind.COMPARISON -> comparison.text().get(1).strip();
            default -> "";
        };
        return Literals.smallInteger(isFlipped ? operands.getFirst() : operands.getLast()).flatMap(limit -> {
            if (operator.equals("=")) {
                return Optional.of(new Bound(conjunct, limit, limit == 1));
            }
            if (operator.equals(isFlipped ? ">=" : "<=")) {
                return Optional.of(new Bound(conjunct, limit, true));
            }
            return operator.equals(isFlipped ? ">" : "<") ? Optional.of(new Bound(conjunct, limit - 1, true)) : Optional.empty();
        });
    }

    /**
     * The same, with every tie broken by the rows' other values, so that each evaluation picks the same rows. Empty if they cannot be sorted.
     */
    Optional<FirstRows> withoutChoice()
    {
        if (withTies) {
            return Optional.of(this);
        }
        // Sorting fails on a NULL inside a value
        if (!input.columns().stream().map(Column::type).allMatch(type -> type.isOrderable() && !TypeTraits.hasParts(type))) {
            return Optional.empty();
        }
        Map<Column, Scalar> residues = new LinkedHashMap<>();
        input.columns().forEach(column -> Equality.residue(column).ifPresent(residue -> residues.put(new Column(residue.type()), residue)));
        Relation rows = Project.adding(input, residues);
        List<SortKey> further = rows.columns().stream()
                .filter(column -> !partition.contains(column) && !SortKey.values(order).contains(column))
                .map(SortKey::descending)
                .toList();
        return Optional.of(new FirstRows(query, rows, partition, Relation.concat(order, further), false, place, count, above, bound));
    }

    /**
     * The steps for rows of which none is past the count.
     */
    List<Relation> aboveWithoutBound()
    {
        List<Relation> steps = new ArrayList<>();
        for (Relation step : above) {
            if (!(step instanceof Filter filter)) {
                steps.add(step);
                continue;
            }
            List<Scalar> conjuncts = filter.conjuncts().stream().filter(conjunct -> !bound.equals(Optional.of(conjunct))).toList();
            if (!conjuncts.isEmpty()) {
                steps.add(new Filter(filter.input(), conjuncts));
            }
        }
        return steps;
    }
}
