package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Values;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;

/**
 * The rows of a relation whose keys are among some values, with NULL matching NULL. With no keys it is all of them.
 *
 * @param values distinct rows, with a column for each key
 * @param savesStages whether to read the values as few times as possible
 */
public record Slice(List<Scalar> keys, Relation values, boolean savesStages)
{
    static final Slice WHOLE = new Slice(ImmutableList.of(), Values.oneEmptyRow(), true);

    /**
     * Rows that hold values of the keys.
     */
    public record Source(Relation rows, List<? extends Scalar> values) {}

    public static Slice of(List<? extends Scalar> keys, List<Source> sources, boolean savesStages)
    {
        List<Column> columns = Column.like(keys);
        // A source can hold rows that the query itself never evaluates the keys on
        List<Relation> parts = sources.stream()
                .map(source -> Project.of(source.rows(), columns, source.values().stream().map(Scalars::attempt).toList()))
                .collect(toImmutableList());
        return new Slice(ImmutableList.copyOf(keys), Aggregate.distinct(UnionAll.of(parts, columns), columns), savesStages);
    }

    /**
     * Takes the slice as near to the scans as it can.
     */
    public Relation of(Relation relation)
    {
        return keys.isEmpty() ? relation : Rule.of(relation).slice(this);
    }

    /**
     * Takes the slice of the relation's output.
     */
    public Relation above(Relation relation)
    {
        return KeyJoin.semi(values, values.columns(), relation, keys);
    }

    /**
     * Takes the slice of the relation's first input if the keys are among these columns, and of its output otherwise.
     */
    Relation below(Relation relation, Collection<Column> columns)
    {
        if (!readsOnly(columns)) {
            return above(relation);
        }
        List<Relation> inputs = new ArrayList<>(relation.inputs());
        inputs.set(0, of(inputs.getFirst()));
        return relation.withInputs(inputs);
    }

    /**
     * Whether the keys can be evaluated, without fail, on any row with these columns.
     */
    boolean readsOnly(Collection<Column> columns)
    {
        return columns.containsAll(columnsOf(keys)) && keys.stream().noneMatch(Scalar::canFail);
    }

    public Slice withKeys(List<? extends Scalar> others)
    {
        return new Slice(ImmutableList.copyOf(others), values, savesStages);
    }
}
