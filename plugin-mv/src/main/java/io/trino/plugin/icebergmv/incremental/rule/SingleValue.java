package io.trino.plugin.icebergmv.incremental.rule;

import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Correlation;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Stored;
import io.trino.plugin.icebergmv.algebra.Subquery;

import java.util.List;
import java.util.Optional;

import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * A scalar subquery that uses no outer column and always has one row: a total. With L for its input and v for its value,
 * it changes by dL × v0 + L1 × dv, so the input is read only when the value has changed.
 */
public record SingleValue(Subquery node, Aggregate total)
{
    public static Optional<SingleValue> of(Relation node)
    {
        if (!(node instanceof Subquery subquery) || !subquery.isScalar() || subquery.selected().size() != 1) {
            return Optional.empty();
        }
        Relation rows = subquery.query();
        while (rows instanceof Project project) {
            rows = project.input();
        }
        Stability stability = Stability.of(subquery.query());
        boolean isExact = stability.areExact(subquery.selected()) && Equality.isMatchable(subquery.result().type());
        return (rows instanceof Stored stored ? stored.definition() : rows) instanceof Aggregate total
                && total.keys().isEmpty()
                && isExact
                && new Correlation().isClosed(subquery.query())
                ? Optional.of(new SingleValue(subquery, total))
                : Optional.empty();
    }

    /**
     * Whether most changes leave the value as it is, as they do a flag or a maximum, and not a sum.
     */
    public boolean isSteady()
    {
        return node.result().type().equals(BOOLEAN) || total.calls().values().stream().allMatch(call -> call.traits().isIdempotent());
    }

    /**
     * One row, with the value in this column.
     */
    public Relation at(Derivation derivation, Moment moment, Column value)
    {
        return Project.of(derivation.at(node.query(), moment), List.of(value), node.selected());
    }

    /**
     * Called only if the subquery has changed.
     */
    Delta delta(Derivation derivation)
    {
        if (!isSteady()) {
            derivation.whole(node.input());
        }
        Delta fromRight = derivation.delta(Project.of(node.query(), List.of(node.result()), node.selected())).orElseThrow()
                .net()
                .through(values -> derivation.crossJoinIfAny(node.input(), values));
        return derivation.delta(node.input())
                .map(change -> change.through(rows -> new InnerJoin(List.of(rows, at(derivation, Moment.PREVIOUS, node.result())), List.of())))
                .map(fromLeft -> Delta.union(List.of(fromLeft, fromRight), node.columns()))
                .orElse(fromRight)
                .mixingMoments();
    }
}
