package io.trino.plugin.icebergmv.incremental.pass;

import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.Failures;
import io.trino.plugin.icebergmv.incremental.rule.Pass;
import io.trino.plugin.icebergmv.incremental.rule.Rule;

import java.util.List;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * Finds a filter's touched rows without the conditions whose columns would have to be recomputed. That can only touch more rows.
 */
final class SkippedConditions
        implements Pass
{
    @Override
    public Optional<Relation> touched(Derivation derivation, Relation node, Set<Column> columns)
    {
        if (!(node instanceof Filter filter) || isCheap(filter.input()) || mayPreventFailure(filter, columns)) {
            return Optional.empty();
        }
        List<Scalar> kept = filter.conjuncts().stream()
                .filter(conjunct -> conjunct.readsClock() || columns.containsAll(conjunct.columns()))
                .collect(toImmutableList());
        return Optional.of(Rule.of(new Filter(filter.input(), kept)).touched(derivation, columns));
    }

    private static boolean isCheap(Relation input)
    {
        return input.descendants().stream().allMatch(node -> node instanceof Scan || node instanceof Filter || node instanceof Project);
    }

    /**
     * Whether the wanted columns are computed too, and a condition may be what keeps them from failing.
     */
    private static boolean mayPreventFailure(Filter filter, Set<Column> columns)
    {
        return Failures.expressionCanFail(filter.input()) && columns.stream().anyMatch(column -> Rule.of(filter).origins(column).isEmpty());
    }
}
