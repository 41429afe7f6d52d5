package io.trino.plugin.icebergmv.incremental.pass;

import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalar.Fragment;
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.Moment;
import io.trino.plugin.icebergmv.incremental.rule.Pass;
import io.trino.plugin.icebergmv.incremental.rule.SingleValue;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.plugin.icebergmv.algebra.Scalars.FALSE;
import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.coalesce;
import static io.trino.plugin.icebergmv.algebra.Scalars.ifElse;
import static io.trino.plugin.icebergmv.algebra.Scalars.integer;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * Where only a filter reads a total, a new total changes just the rows that it moves across the condition.
 * One pass over the old rows finds those, and nothing is grouped or written for the rest.
 */
final class MovedThresholds
        implements Pass
{
    @Override
    public Optional<Delta> delta(Derivation derivation, Relation node)
    {
        if (!(node instanceof Project project) || !(project.input() instanceof Filter filter)) {
            return Optional.empty();
        }
        return SingleValue.of(filter.input())
                .filter(total -> !total.isSteady() && derivation.hasChanged(total.node().query()))
                .filter(total -> project.columns().stream().allMatch(project::passes) && !project.columns().contains(total.node().result()))
                .filter(total -> filter.conjuncts().stream().allMatch(conjunct -> suitsMixedMoments(conjunct, total.node().result())))
                .map(total -> delta(derivation, total, filter.conjuncts(), project.columns()));
    }

    /**
     * An old row meets the new total here, which must raise no error that the query would not.
     */
    private static boolean suitsMixedMoments(Scalar conjunct, Column total)
    {
        boolean compares = conjunct instanceof Scalar.Equal || (conjunct instanceof Fragment fragment && fragment.kind() == Fragment.Kind.COMPARISON);
        boolean failsApart = compares && conjunct.arguments().stream()
                .allMatch(operand -> !operand.canFail() || !operand.columns().contains(total) || operand.columns().size() == 1);
        return !conjunct.readsClock() && (!conjunct.canFail() || !conjunct.columns().contains(total) || failsApart);
    }

    private static Delta delta(Derivation derivation, SingleValue total, List<Scalar> conjuncts, List<Column> columns)
    {
        Column now = total.node().result();
        Column before = new Column(now.type());
        Relation input = Filter.of(total.node().input(), conjuncts.stream().filter(conjunct -> !conjunct.columns().contains(now)).toList());
        Scalar passes = coalesce(and(conjuncts.stream().filter(conjunct -> conjunct.columns().contains(now)).toList()), FALSE);
        Relation current = total.at(derivation, Moment.CURRENT, now);

        Relation totals = new InnerJoin(List.of(current, total.at(derivation, Moment.PREVIOUS, before)), List.of());
        Relation moved = Filter.of(
                new InnerJoin(List.of(derivation.search(input, Moment.PREVIOUS), totals), List.of()),
                sql(BOOLEAN, "(? <> ?)", passes, passes.replace(Map.of(now, before))));
        Delta fromTotal = new Delta(Project.adding(moved, Map.of(Delta.WEIGHT, ifElse(passes, integer(1), integer(-1)))), Delta.Signs.BOTH, true);

        List<Scalar> ofRows = conjuncts.stream()
                .filter(conjunct -> conjunct.columns().contains(now))
                .flatMap(conjunct -> conjunct.arguments().stream())
                .filter(operand -> !operand.columns().contains(now))
                .toList();
        List<Delta> parts = new ArrayList<>(List.of(fromTotal));
        derivation.delta(input)
                .map(change -> change.guarding(ofRows).through(rows -> Filter.of(new InnerJoin(List.of(rows, current), List.of()), passes)))
                .ifPresent(parts::add);
        return Delta.union(parts, columns).through(rows -> Project.keeping(rows, Delta.withWeight(columns)));
    }
}
