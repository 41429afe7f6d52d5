package io.trino.plugin.icebergmv.incremental.pass;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Correlated;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Pushdown;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.incremental.rule.Failures;
import io.trino.plugin.icebergmv.incremental.rule.LookupSource;
import io.trino.plugin.icebergmv.incremental.rule.Stability;

import java.util.ArrayList;
import java.util.List;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * Copies a condition on a join's key to the other side, if that side can fail. Trino does the same for the query, which
 * is then spared the rows that could not match. It cannot for a refresh, whose joins have other operators in the way.
 */
public final class ImpliedFilters
{
    private ImpliedFilters() {}

    public static Relation addTo(Relation relation)
    {
        Relation guarded = switch (relation) {
            case InnerJoin join -> acrossKeys(join);
            case LeftJoin _, Correlated _ -> intoLookupSources(relation);
            default -> relation;
        };
        return guarded.withInputs(guarded.inputs().stream().map(ImpliedFilters::addTo).collect(toImmutableList()));
    }

    private static Relation acrossKeys(InnerJoin join)
    {
        List<Scalar> known = conditionsOf(join);
        if (known.isEmpty()) {
            return join;
        }
        List<Relation> inputs = new ArrayList<>();
        for (Relation input : join.inputs()) {
            List<Scalar> implied = new ArrayList<>();
            for (Column column : input.columns()) {
                join.equalTo(column).forEach(equal -> implied.addAll(moved(known, equal, column)));
            }
            inputs.add(guard(input, implied));
        }
        return join.withInputs(ImmutableList.copyOf(inputs));
    }

    private static Relation intoLookupSources(Relation lookup)
    {
        Relation left = lookup.inputs().getFirst();
        List<Scalar> known = conditionsOf(left);
        if (known.isEmpty()) {
            return lookup;
        }
        Relation right = LookupSource.rightWith(lookup, source -> {
            List<Scalar> implied = new ArrayList<>();
            for (Scalar.Equal key : source.keys()) {
                if (key.left() instanceof Column outer && key.right() instanceof Column inner) {
                    implied.addAll(moved(known, outer, inner));
                }
            }
            return guard(source.relation(), implied);
        });
        return lookup.withInputs(ImmutableList.of(left, right));
    }

    private static List<Scalar> moved(List<Scalar> conditions, Column from, Column to)
    {
        // A condition that tells equal values apart says nothing of the other column
        Stability equal = Stability.EXACT.with(ImmutableList.of(from), Stability.EXACT::representative);
        return conditions.stream()
                .filter(condition -> condition.columns().equals(ImmutableSet.of(from)) && equal.isStable(condition))
                .map(condition -> condition.replace(ImmutableMap.of(from, to)))
                .toList();
    }

    private static Relation guard(Relation rows, List<Scalar> implied)
    {
        if (implied.isEmpty() || !Failures.canFail(rows)) {
            return rows;
        }
        List<Scalar> known = conditionsOf(rows);
        return Pushdown.filter(rows, implied.stream().distinct().filter(condition -> !known.contains(condition)).toList());
    }

    /**
     * Conditions that every row meets, and that may be evaluated anywhere and at any time.
     */
    private static List<Scalar> conditionsOf(Relation rows)
    {
        return switch (rows) {
            case Filter filter -> Relation.concat(
                    conditionsOf(filter.input()),
                    filter.conjuncts().stream().filter(conjunct -> !conjunct.canFail() && !conjunct.readsClock()).toList());
            case Project project -> conditionsOf(project.input()).stream().filter(condition -> condition.columns().stream().allMatch(project::passes)).toList();
            case Aggregate aggregate -> conditionsOf(aggregate.input()).stream()
                    .filter(condition -> aggregate.keys().containsAll(condition.columns()))
                    .toList();
            case InnerJoin join -> join.inputs().stream().flatMap(input -> conditionsOf(input).stream()).toList();
            case LeftJoin _, Correlated _, Unnest _ -> conditionsOf(rows.inputs().getFirst());
            default -> ImmutableList.of();
        };
    }
}
