package io.trino.plugin.icebergmv.incremental.pass;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Correlated;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.FullJoin;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar.Equal;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.incremental.rule.FullJoinRule;
import io.trino.plugin.icebergmv.incremental.rule.Pass;
import io.trino.plugin.icebergmv.incremental.rule.Slice;

import java.util.List;
import java.util.Optional;

import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;

/**
 * Selects a slice's rows below an operator rather than above it, so that the slice's keys prune the scans.
 */
final class SlicePushdown
        implements Pass
{
    @Override
    public Optional<Relation> slice(Slice slice, Relation node)
    {
        return switch (node) {
            case Filter filter -> intoInput(slice, filter, filter.columns());
            case Unnest unnest -> intoInput(slice, unnest, unnest.input().columns());
            case Aggregate aggregate when !aggregate.keys().isEmpty() -> intoInput(slice, aggregate, aggregate.keys());
            case Window window when keepsPartitionsWhole(slice) -> intoInput(slice, window, window.partition());
            case Project project -> belowProjection(slice, project);
            case FullJoin join when join.keys().keySet().containsAll(slice.keys()) -> Optional.of(intoBothSides(slice, join));
            case LeftJoin _, Correlated _ -> intoLeft(slice, node);
            default -> Optional.empty();
        };
    }

    private static Optional<Relation> intoInput(Slice slice, Relation node, List<Column> allowedColumns)
    {
        if (!slice.readsOnly(allowedColumns)) {
            return Optional.empty();
        }
        return Optional.of(node.withInputs(ImmutableList.of(slice.of(node.inputs().getFirst()))));
    }

    // An expression can tell apart equal values of one partition
    private static boolean keepsPartitionsWhole(Slice slice)
    {
        return slice.keys().stream()
                .allMatch(key -> key instanceof Column || key.columns().stream().map(Column::type).allMatch(TypeTraits::equalMeansIdentical));
    }

    private static Optional<Relation> belowProjection(Slice slice, Project project)
    {
        // Putting expressions into expressions could double their size at each level
        if (!slice.keys().stream().allMatch(key -> key instanceof Column || key.columns().stream().allMatch(project::passes))) {
            return Optional.empty();
        }
        Slice below = slice.withKeys(slice.keys().stream().map(key -> key.replace(project.assignments())).toList());
        return Optional.of(new Project(below.of(project.input()), project.assignments()));
    }

    private static Relation intoBothSides(Slice slice, FullJoin join)
    {
        FullJoinRule rule = new FullJoinRule(join);
        return join.withInputs(ImmutableList.of(
                slice.withKeys(rule.side(slice.keys(), Equal::left)).of(join.left()),
                slice.withKeys(rule.side(slice.keys(), Equal::right)).of(join.right())));
    }

    private static Optional<Relation> intoLeft(Slice slice, Relation lookup)
    {
        Relation left = lookup.inputs().getFirst();
        if (!left.columns().containsAll(columnsOf(slice.keys()))) {
            return Optional.empty();
        }
        return Optional.of(slice.derivation().lookUp(lookup, slice.of(left), slice));
    }
}
