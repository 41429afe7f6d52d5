package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Correlation;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalar.Equal;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Function;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * What a lookup reads: a part of a left join's right side, or of a subquery, that uses no column of the outer (left) row.
 * It comes with the equalities that one of its rows must meet to have any effect on an outer row.
 *
 * @param keys stable equalities, with the outer value on the left
 */
public record LookupSource(Relation relation, List<Equal> keys)
{
    public static List<LookupSource> findAll(Relation lookup)
    {
        Relation outer = lookup.inputs().getFirst();
        List<LookupSource> sources = new ArrayList<>();
        if (lookup instanceof LeftJoin join) {
            sources.add(of(outer, join.right(), join.conjuncts()));
        }
        else {
            collect(outer, lookup.inputs().getLast(), ImmutableList.of(), new Correlation(), sources);
        }
        return sources;
    }

    public List<Scalar> outerKeys()
    {
        return keys.stream().map(Equal::left).distinct().collect(toImmutableList());
    }

    public List<Scalar> innerKeys(List<Scalar> outerKeys)
    {
        return outerKeys.stream()
                .map(outer -> keys.stream().filter(key -> key.left().equals(outer)).findFirst().orElseThrow().right())
                .collect(toImmutableList());
    }

    /**
     * A lookup's right side, with something else in the place of each source.
     */
    public static Relation rightWith(Relation lookup, Function<LookupSource, Relation> replacement)
    {
        IdentityHashMap<Relation, Relation> replacements = new IdentityHashMap<>();
        findAll(lookup).forEach(source -> replacements.put(source.relation(), replacement.apply(source)));
        return replace(lookup.inputs().getLast(), replacements);
    }

    private static Relation replace(Relation query, IdentityHashMap<Relation, Relation> replacements)
    {
        Relation replacement = replacements.get(query);
        if (replacement != null) {
            return replacement;
        }
        return query.withInputs(query.inputs().stream().map(input -> replace(input, replacements)).collect(toImmutableList()));
    }

    private static void collect(Relation outer, Relation part, List<Scalar> conjuncts, Correlation correlation, List<LookupSource> sources)
    {
        if (correlation.isClosed(part)) {
            sources.add(of(outer, part, conjuncts));
            return;
        }
        for (Relation input : part.inputs()) {
            collect(outer, input, part instanceof Filter filter ? filter.conjuncts() : ImmutableList.of(), correlation, sources);
        }
    }

    private static LookupSource of(Relation outer, Relation inner, List<Scalar> conjuncts)
    {
        List<Equal> keys = Equal.between(conjuncts, outer.columns(), inner.columns());
        return new LookupSource(inner, keys.isEmpty() ? keys : Stability.ofAll(ImmutableList.of(outer, inner)).stableAmong(keys));
    }
}
