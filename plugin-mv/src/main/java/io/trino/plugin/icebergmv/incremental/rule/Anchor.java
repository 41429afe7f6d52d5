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

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * A part of an outer join's right side, or of a subquery, that reads no outer row, with the equalities
 * that one of its rows must meet to have any effect on an outer row.
 *
 * @param keys stable equalities, with the outer value on the left
 */
public record Anchor(Relation relation, List<Equal> keys)
{
    public static List<Anchor> findAll(Relation lookup)
    {
        Relation outer = lookup.inputs().getFirst();
        List<Anchor> anchors = new ArrayList<>();
        if (lookup instanceof LeftJoin join) {
            anchors.add(of(outer, join.right(), join.conjuncts()));
        }
        else {
            collect(outer, lookup.inputs().getLast(), ImmutableList.of(), new Correlation(), anchors);
        }
        return anchors;
    }

    List<Scalar> outerKeys()
    {
        return keys.stream().map(Equal::left).distinct().collect(toImmutableList());
    }

    List<Scalar> innerKeys(List<Scalar> outerKeys)
    {
        return outerKeys.stream()
                .map(outer -> keys.stream().filter(key -> key.left().equals(outer)).findFirst().orElseThrow().right())
                .collect(toImmutableList());
    }

    /**
     * The query, with something else in the place of some anchors.
     */
    public static Relation replace(Relation query, IdentityHashMap<Relation, Relation> replacements)
    {
        Relation replacement = replacements.get(query);
        if (replacement != null) {
            return replacement;
        }
        return query.withInputs(query.inputs().stream().map(input -> replace(input, replacements)).collect(toImmutableList()));
    }

    private static void collect(Relation outer, Relation part, List<Scalar> conjuncts, Correlation correlation, List<Anchor> anchors)
    {
        if (correlation.isClosed(part)) {
            anchors.add(of(outer, part, conjuncts));
            return;
        }
        for (Relation input : part.inputs()) {
            collect(outer, input, part instanceof Filter filter ? filter.conjuncts() : ImmutableList.of(), correlation, anchors);
        }
    }

    private static Anchor of(Relation outer, Relation inner, List<Scalar> conjuncts)
    {
        List<Equal> keys = Equal.between(conjuncts, outer.columns(), inner.columns());
        return new Anchor(inner, keys.isEmpty() ? keys : Stability.ofAll(ImmutableList.of(outer, inner)).stableAmong(keys));
    }
}
