package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.NotMaintainableException;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Pruning;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.incremental.StoreScan;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.incremental.WriteColumns;
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.Moment;
import io.trino.plugin.icebergmv.incremental.rule.Slice;
import io.trino.plugin.icebergmv.incremental.state.Strategy.Plan;

import java.util.ArrayList;
import java.util.List;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;

/**
 * Stores each row with a key, and replaces the rows whose key the change touched. It never computes an old value,
 * so it suits values that do not repeat, such as sums of doubles and the numbers of rows that sort alike.
 *
 * @param query the declared columns, and then the keys that are not among them
 */
record SliceRecompute(Relation query, List<Column> keys, WriteColumns writeColumns, Technique technique)
        implements Strategy
{
    /**
     * @param keys values over the input of the query's projection
     */
    static SliceRecompute of(Project query, List<Scalar> keys, Technique technique)
    {
        List<Scalar> values = new ArrayList<>(query.scalars());
        keys.stream().distinct().filter(key -> !query.scalars().contains(key)).forEach(values::add);
        Project keyed = Project.computing(query.input(), values);
        return new SliceRecompute(
                Pruning.prune(keyed, keyed.columns()),
                keys.stream().distinct().map(key -> keyed.columns().get(values.indexOf(key))).collect(toImmutableList()),
                WriteColumns.withHiddenRows(values),
                technique);
    }

    @Override
    public StateSignature signature()
    {
        return new StateSignature(StateSignature.Kind.SLICES, positions(), List.of());
    }

    @Override
    public Relation recompute()
    {
        return writeColumns.insert(query, query.columns(), TRUE);
    }

    @Override
    public Plan update(Derivation derivation)
    {
        if (technique == Technique.ROW_BASED
                && RowMerge.hasExactChange(query)
                && NotMaintainableException.catching(() -> derivation.delta(query).orElseThrow()) instanceof Outcome.Possible(Delta delta)
                && !delta.removes()) {
            return RowMerge.append(writeColumns, delta, query.columns());
        }
        Slice slice = derivation.touchedSlice(query, query, keys);
        StoreScan stored = derivation.inputs().stored();
        Relation old = slice.withKeys(positions().stream().map(stored.values()::get).toList()).of(stored.rows());
        Relation inserts = writeColumns.insert(slice.of(derivation.at(query, Moment.CURRENT)), query.columns(), TRUE);
        return new Plan(writeColumns.replace(stored.withRows(old), inserts), technique);
    }

    private List<Integer> positions()
    {
        return keys.stream().map(query.columns()::indexOf).collect(toImmutableList());
    }
}
