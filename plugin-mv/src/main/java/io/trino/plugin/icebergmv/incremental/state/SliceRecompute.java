package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.NotMaintainableException;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Pruning;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.incremental.rule.Delta;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.Moment;
import io.trino.plugin.icebergmv.incremental.rule.Slice;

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
record SliceRecompute(Relation query, List<Column> keys, StoreColumns layout, Technique technique)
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
                new StoreColumns(values),
                technique);
    }

    @Override
    public String describeState()
    {
        return "slices by " + positions();
    }

    @Override
    public Relation recompute(Derivation derivation)
    {
        return layout.insert(derivation.at(query, Moment.CURRENT), query.columns(), TRUE);
    }

    @Override
    public Plan update(Derivation derivation)
    {
        if (technique == Technique.ROW_BASED
                && RowMerge.hasExactChange(query)
                && NotMaintainableException.catching(() -> derivation.delta(query).orElseThrow()) instanceof Outcome.Possible(Delta delta)
                && !delta.removes()) {
            return RowMerge.append(layout, delta, query.columns());
        }
        Slice slice = derivation.touchedSlice(query, query, keys);
        StoreColumns.Stored stored = layout.read(derivation.inputs());
        Relation old = slice.withKeys(positions().stream().map(stored.values()::get).toList()).of(stored.rows());
        Relation inserts = layout.insert(slice.of(derivation.at(query, Moment.CURRENT)), query.columns(), TRUE);
        return new Plan(layout.replace(new StoreColumns.Stored(old, stored.values(), stored.rowId(), stored.visible()), inserts), technique);
    }

    private List<Integer> positions()
    {
        return keys.stream().map(query.columns()::indexOf).collect(toImmutableList());
    }
}
