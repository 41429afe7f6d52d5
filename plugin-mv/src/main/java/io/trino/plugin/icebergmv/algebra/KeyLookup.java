package io.trino.plugin.icebergmv.algebra;

import io.trino.plugin.icebergmv.algebra.Scalar.Equal;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * An EXISTS or IN that depends on nothing but equal keys. It is true for the rows that match one of its distinct keys.
 */
public record KeyLookup(Aggregate distinctKeys, List<Scalar> matches)
{
    public static Optional<KeyLookup> of(Subquery subquery)
    {
        List<Scalar> conjuncts = new ArrayList<>();
        if (subquery.operator().equals(Subquery.IN)
                && subquery.selected().size() == 1
                && subquery.operand().orElseThrow().type().equals(subquery.selected().getFirst().type())) {
            conjuncts.add(new Equal(subquery.operand().orElseThrow(), subquery.selected().getFirst()));
        }
        else if (!subquery.operator().equals(Subquery.EXISTS)) {
            return Optional.empty();
        }
        Relation source = Pruning.prune(subquery.query(), subquery.selected());
        if (source instanceof Filter filter && Pushdown.isCorrelated(filter)) {
            conjuncts.addAll(filter.conjuncts());
            source = filter.input();
        }
        List<Equal> keys = Equal.between(conjuncts, subquery.input().columns(), source.columns());
        if (keys.isEmpty()
                || keys.size() < conjuncts.size()
                || !new Correlation().isClosed(source)
                || source.descendants().stream().anyMatch(Limit.class::isInstance)) {
            return Optional.empty();
        }
        Project values = Project.computing(source, keys.stream().map(Equal::right).collect(toImmutableList()));
        List<Scalar> matches = IntStream.range(0, keys.size())
                .mapToObj(i -> new Equal(keys.get(i).left(), values.columns().get(i)))
                .collect(toImmutableList());
        return Optional.of(new KeyLookup(Aggregate.distinct(values, values.columns()), matches));
    }
}
