package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalar.Fragment;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.UnionAll;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.FALSE;
import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.attempt;
import static io.trino.plugin.icebergmv.algebra.Scalars.coalesce;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.not;
import static io.trino.plugin.icebergmv.algebra.Scalars.or;

/**
 * A filter changes by its input's change, filtered, and by the old rows that the clock moved in or out.
 */
record FilterRule(Filter node)
        implements Rule
{
    @Override
    public Stability stability()
    {
        return Stability.of(node.input()).selectedBy(node.conjuncts());
    }

    @Override
    public Delta delta(Derivation derivation)
    {
        Optional<Delta> filtered = derivation.delta(node.input()).map(this::filter);
        if (!and(node.conjuncts()).readsClock()) {
            return filtered.orElseThrow();
        }
        Relation old = derivation.at(node.input(), Moment.PREVIOUS);
        List<Delta> moved = ImmutableList.of(
                Delta.adding(passingOnly(derivation, old, node.conjuncts(), Moment.CURRENT, Moment.PREVIOUS)),
                Delta.removing(passingOnly(derivation, old, node.conjuncts(), Moment.PREVIOUS, Moment.CURRENT)));
        return Delta.union(Relation.concat(filtered.stream().toList(), moved), node.columns()).mixingMoments();
    }

    @Override
    public Relation touched(Derivation derivation, Set<Column> columns)
    {
        List<Scalar> stable = Stability.of(node.input()).stableAmong(node.conjuncts());
        List<Scalar> applied = stable.stream()
                .filter(conjunct -> !conjunct.readsClock())
                .map(FilterRule::lenient)
                .collect(toImmutableList());

        List<Relation> parts = new ArrayList<>();
        derivation.touched(node.input(), Sets.union(columns, columnsOf(applied))).ifPresent(rows -> parts.add(Filter.of(rows, applied)));
        List<Scalar> moving = node.conjuncts().stream().filter(Scalar::readsClock).collect(toImmutableList());
        if (!moving.isEmpty()) {
            Relation old = Filter.of(derivation.superset(node.input(), Moment.PREVIOUS), applied);
            if (stable.containsAll(moving) && !and(moving).canFail()) {
                parts.add(passingOnly(derivation, old, moving, Moment.CURRENT, Moment.PREVIOUS));
                parts.add(passingOnly(derivation, old, moving, Moment.PREVIOUS, Moment.CURRENT));
            }
            else {
                parts.add(old);
            }
        }
        return UnionAll.of(parts, columns);
    }

    @Override
    public Relation superset(Derivation derivation, Moment moment)
    {
        List<Scalar> stable = Stability.of(node.input()).stableAmong(node.conjuncts());
        List<Scalar> conjuncts = stable.stream().map(conjunct -> lenient(derivation.at(conjunct, moment))).collect(toImmutableList());
        return Filter.of(derivation.superset(node.input(), moment), conjuncts);
    }

    @Override
    public List<Scalar> sliceKeys()
    {
        return Rule.of(node.input()).sliceKeys();
    }

    @Override
    public List<Origin> origins(Column column)
    {
        return Rule.of(node.input()).origins(column);
    }

    private Delta filter(Delta change)
    {
        Scalar condition = and(node.conjuncts());
        // Trino pushes nothing past the removal of spurious rows, but the filter may be what keeps its input from failing
        Delta narrowed = change.hasSpuriousRows() && condition.canFail() && Failures.canFail(node.input())
                ? change.through(rows -> new Filter(rows, node.conjuncts().stream().map(FilterRule::lenient).toList()))
                : change;
        return narrowed.guarding(ImmutableList.of(condition)).through(rows -> new Filter(rows, node.conjuncts()));
    }

    /**
     * Keeps a row on which the conjunct fails, so that the error comes, or not, when that row is recomputed.
     */
    private static Scalar lenient(Scalar conjunct)
    {
        return conjunct.canFail() ? coalesce(attempt(coalesce(conjunct, FALSE)), TRUE) : conjunct;
    }

    private static Relation passingOnly(Derivation derivation, Relation rows, List<Scalar> conjuncts, Moment passing, Moment failing)
    {
        Scalar fails = or(conjuncts.stream()
                .filter(Scalar::readsClock)
                .map(conjunct -> isNotTrue(derivation.at(conjunct, failing)))
                .collect(toImmutableList()));
        return new Filter(rows, Relation.concat(conjuncts.stream().map(conjunct -> derivation.at(conjunct, passing)).toList(), ImmutableList.of(fails)));
    }

    private static Scalar isNotTrue(Scalar condition)
    {
        if (condition instanceof Fragment fragment && fragment.kind() == Fragment.Kind.COMPARISON) {
            // In this form Trino finds the range between the two moments, and prunes files by it
            return or(Relation.concat(ImmutableList.of(not(condition)), condition.arguments().stream().map(Scalars::isNull).toList()));
        }
        return not(coalesce(condition, FALSE));
    }
}
