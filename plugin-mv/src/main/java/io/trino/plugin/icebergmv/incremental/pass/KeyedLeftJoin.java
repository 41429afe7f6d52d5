package io.trino.plugin.icebergmv.incremental.pass;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalar.Equal;
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.KeyJoin;
import io.trino.plugin.icebergmv.incremental.rule.Moment;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * A left join on nothing but equal keys is an inner join with, for each key that the right lacks, a row of NULLs.
 * So it changes by dL ⟕ R0 + L1 ⋈ (dR − the keys that appear + the keys that vanish), which reads only the keys of the unchanged right rows.
 */
public record KeyedLeftJoin(LeftJoin node, List<Equal> keys)
{
    public static Optional<KeyedLeftJoin> of(Relation relation)
    {
        if (!(relation instanceof LeftJoin join)) {
            return Optional.empty();
        }
        List<Equal> keys = Equal.between(join.conjuncts(), join.left().columns(), join.right().columns());
        boolean suits = !keys.isEmpty() && keys.size() == join.conjuncts().size() && keys.stream().noneMatch(Scalar::canFail);
        return suits ? Optional.of(new KeyedLeftJoin(join, keys)) : Optional.empty();
    }

    /**
     * The right must have changed.
     */
    public Delta delta(Derivation derivation)
    {
        List<Scalar> rightKeys = keys.stream().map(Equal::right).collect(toImmutableList());
        List<Column> keyColumns = Column.like(rightKeys);
        List<Column> columns = Relation.concat(node.right().columns(), keyColumns);

        Delta rows = derivation.delta(Project.of(node.right(), columns, Relation.concat(node.right().columns(), rightKeys))).orElseThrow();
        Delta present = derivation.delta(Aggregate.distinct(Project.of(node.right(), keyColumns, rightKeys), keyColumns)).orElseThrow();
        Delta absent = present.negate().through(absences -> Project.addingNulls(absences, node.right().columns()));
        List<Scalar> matches = IntStream.range(0, keys.size()).mapToObj(i -> new Equal(keys.get(i).left(), keyColumns.get(i))).collect(toImmutableList());
        Delta fromRight = Delta.union(ImmutableList.of(rows, absent), columns).through(changes -> Project.keeping(
                new InnerJoin(ImmutableList.of(KeyJoin.streamed(derivation.at(node.left(), Moment.CURRENT)), changes), matches),
                Delta.withWeight(node.columns())));

        return derivation.delta(node.left())
                .map(left -> left.through(changes -> new LeftJoin(changes, derivation.at(node.right(), Moment.PREVIOUS), node.conjuncts(), true)))
                .map(fromLeft -> Delta.union(ImmutableList.of(fromLeft, fromRight), node.columns()).mixingMoments())
                .orElse(fromRight);
    }
}
