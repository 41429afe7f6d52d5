package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Scalar.Equal;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.and;

/**
 * Builds filters and joins in the form that the incremental rules expect: adjacent inner joins as one, with each conjunct as low as it can go.
 * A conjunct that can fail stays where it was written, unless it is a join's key. One that reads an outer query stays above the rest.
 */
public final class Pushdown
{
    private Pushdown() {}

    public static Relation filter(Relation input, List<Scalar> conjuncts)
    {
        Relation result = input;
        for (Scalar conjunct : conjuncts) {
            result = filter(result, conjunct);
        }
        return result;
    }

    public static Relation innerJoin(Relation left, Relation right, List<Scalar> conjuncts)
    {
        List<Relation> inputs = new ArrayList<>();
        List<Scalar> joined = new ArrayList<>();
        List<Scalar> above = new ArrayList<>();
        for (Relation side : ImmutableList.of(left, right)) {
            Relation input = side;
            if (side instanceof Filter filter && isCorrelated(filter)) {
                above.addAll(filter.conjuncts());
                input = filter.input();
            }
            if (input instanceof InnerJoin join) {
                inputs.addAll(join.inputs());
                joined.addAll(join.conjuncts());
            }
            else {
                inputs.add(input);
            }
        }
        return filter(new InnerJoin(ImmutableList.copyOf(inputs), ImmutableList.copyOf(joined)), Relation.concat(above, conjuncts));
    }

    public static Relation leftJoin(Relation left, Relation right, List<Scalar> conjuncts, LeftJoin.BuildSide buildSide)
    {
        Relation filtered = right;
        List<Scalar> kept = new ArrayList<>();
        for (Scalar conjunct : conjuncts) {
            if (!conjunct.canFail() && reads(conjunct, right)) {
                filtered = filter(filtered, conjunct);
            }
            else {
                kept.add(conjunct);
            }
        }
        return new LeftJoin(left, filtered, ImmutableList.copyOf(kept), buildSide);
    }

    public static FullJoin fullJoin(Relation left, Relation right, List<Scalar> conjuncts)
    {
        Map<Column, Equal> keys = Equal.between(conjuncts, left.columns(), right.columns()).stream()
                .filter(equal -> equal.left() instanceof Column && equal.right() instanceof Column)
                .collect(toImmutableMap(equal -> new Column(equal.left().type()), equal -> equal));
        return new FullJoin(left, right, conjuncts, keys);
    }

    /**
     * The rows for which the subquery is true, as a join, if it is a {@link KeyLookup}.
     */
    public static Optional<Relation> semiJoin(Subquery subquery)
    {
        return KeyLookup.of(subquery).map(lookup -> innerJoin(subquery.input(), lookup.distinctKeys(), lookup.matches()));
    }

    private static Relation filter(Relation input, Scalar conjunct)
    {
        if (conjunct.equals(TRUE)) {
            return input;
        }
        boolean correlated = !reads(conjunct, input);
        if (input instanceof Filter filter && isCorrelated(filter) && !correlated) {
            return new Filter(filter(filter.input(), conjunct), filter.conjuncts());
        }
        return push(input, conjunct).orElseGet(() -> input instanceof Filter filter && isCorrelated(filter) == correlated
                ? new Filter(filter.input(), Relation.concat(filter.conjuncts(), ImmutableList.of(conjunct)))
                : Filter.of(input, conjunct));
    }

    private static Optional<Relation> push(Relation relation, Scalar conjunct)
    {
        if (!reads(conjunct, relation)) {
            return Optional.empty();
        }
        return switch (relation) {
            case Filter filter -> push(filter.input(), conjunct).map(input -> new Filter(input, filter.conjuncts()));
            case InnerJoin join -> pushIntoJoin(join, conjunct);
            case Project _, LeftJoin _, Correlated _, Unnest _ -> pushInto(relation, 0, conjunct);
            default -> Optional.empty();
        };
    }

    private static Optional<Relation> pushIntoJoin(InnerJoin join, Scalar conjunct)
    {
        for (int i = 0; i < join.inputs().size(); i++) {
            if (reads(conjunct, join.inputs().get(i))) {
                return pushInto(join, i, conjunct);
            }
        }
        boolean isKey = conjunct instanceof Equal
                && conjunct.arguments().stream().allMatch(operand -> join.inputs().stream().anyMatch(input -> reads(operand, input)));
        if (conjunct.readsClock() || (conjunct.canFail() && !isKey)) {
            return Optional.empty();
        }
        return Optional.of(new InnerJoin(join.inputs(), Relation.concat(join.conjuncts(), ImmutableList.of(conjunct))));
    }

    private static Optional<Relation> pushInto(Relation relation, int index, Scalar conjunct)
    {
        List<Relation> inputs = new ArrayList<>(relation.inputs());
        if (conjunct.canFail() || !reads(conjunct, inputs.get(index))) {
            return Optional.empty();
        }
        inputs.set(index, filter(inputs.get(index), conjunct));
        return Optional.of(relation.withInputs(ImmutableList.copyOf(inputs)));
    }

    static boolean isCorrelated(Filter filter)
    {
        return !reads(and(filter.conjuncts()), filter);
    }

    private static boolean reads(Scalar value, Relation relation)
    {
        return relation.columns().containsAll(value.columns());
    }
}
