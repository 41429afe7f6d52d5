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
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.Moment;
import io.trino.plugin.icebergmv.incremental.rule.Pass;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * A left join on nothing but equal keys is an inner join with, for each key that the right lacks, a row of NULLs.
 * So it changes by dL ⟕ R0 + L1 ⋈ (dR − the keys that appear + the keys that vanish), which reads only the keys of the unchanged right rows.
 */
final class KeyedLeftJoin
        implements Pass
{
    @Override
    public Optional<Delta> delta(Derivation derivation, Relation node)
    {
        if (!(node instanceof LeftJoin join) || !derivation.hasChanged(join.right())) {
            return Optional.empty();
        }
        List<Equal> keys = Equal.between(join.conjuncts(), join.left().columns(), join.right().columns());
        if (keys.isEmpty() || keys.size() != join.conjuncts().size() || keys.stream().anyMatch(Scalar::canFail)) {
            return Optional.empty();
        }
        Delta fromRight = fromRight(derivation, join, keys);
        Optional<Delta> fromLeft = derivation.delta(join.left())
                .map(left -> left.through(rows -> new LeftJoin(rows, derivation.at(join.right(), Moment.PREVIOUS), join.conjuncts(), LeftJoin.BuildSide.LEFT)));
        return Optional.of(fromRight.withLeft(fromLeft, join.columns()));
    }

    private static Delta fromRight(Derivation derivation, LeftJoin join, List<Equal> keys)
    {
        Relation right = join.right();
        List<Scalar> rightKeys = keys.stream().map(Equal::right).collect(toImmutableList());
        List<Column> keyColumns = Column.like(rightKeys);
        List<Column> columns = Relation.concat(right.columns(), keyColumns);
        Delta rows = derivation.delta(Project.of(right, columns, Relation.concat(right.columns(), rightKeys))).orElseThrow();
        Relation left = Unnest.fence(derivation.at(join.left(), Moment.CURRENT));
        List<Scalar> matches = IntStream.range(0, keys.size()).mapToObj(i -> new Equal(keys.get(i).left(), keyColumns.get(i))).collect(toImmutableList());
        UnaryOperator<Relation> joined = changes ->
                Project.keeping(new InnerJoin(ImmutableList.of(left, changes), matches), Delta.withWeight(join.columns()));
        if (StoredKeys.groupsBy(right, rightKeys).isPresent()) {
            return inPlaceOfNulls(rows.through(joined), join);
        }

        Delta present = derivation.delta(Aggregate.distinct(Project.of(right, keyColumns, rightKeys), keyColumns)).orElseThrow();
        Delta absent = present.negate().through(absences -> Project.addingNulls(absences, right.columns()));
        return Delta.union(ImmutableList.of(rows, absent), columns).through(joined);
    }

    /**
     * Where the right has one row for each key, a row that comes or goes takes its key with it, so the right's change is evaluated only once.
     */
    private static Delta inPlaceOfNulls(Delta matched, LeftJoin join)
    {
        Column isMatch = new Column(BOOLEAN);
        List<Scalar> values = new ArrayList<>();
        join.columns().forEach(column -> values.add(join.right().columns().contains(column) ? onlyIf(isMatch, column) : column));
        values.add(sql(BIGINT, "IF(?, ?, 0 - ?)", isMatch, Delta.WEIGHT, Delta.WEIGHT));
        Relation rows = Project.of(Unnest.of(matched.rows(), isMatch, "ARRAY[true, false]"), Delta.withWeight(join.columns()), values);
        // A group that only changed its values has its NULLs come and go
        return new Delta(rows, Delta.Signs.BOTH, matched.signs() == Delta.Signs.BOTH);
    }
}
