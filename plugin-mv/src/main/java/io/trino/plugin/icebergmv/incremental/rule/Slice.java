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

import java.util.Collection;
import java.util.List;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;

/**
 * The rows of a relation whose keys are among some values, with NULL matching NULL. With no keys it is all of them.
 *
 * @param values distinct rows, with a column for each key
 */
public record Slice(Derivation derivation, List<Scalar> keys, Relation values)
{
    /**
     * Rows that hold values of the keys.
     */
    public record Source(Relation rows, List<? extends Scalar> values) {}

    static Slice everything(Derivation derivation)
    {
        return new Slice(derivation, ImmutableList.of(), Values.oneEmptyRow());
    }

    public static Slice fromSources(Derivation derivation, List<? extends Scalar> keys, List<Source> sources)
    {
        List<Column> columns = Column.like(keys);
        // A source can hold rows that the query itself never evaluates the keys on
        List<Relation> parts = sources.stream()
                .map(source -> Project.of(source.rows(), columns, source.values().stream().map(Scalars::attempt).toList()))
                .collect(toImmutableList());
        return new Slice(derivation, ImmutableList.copyOf(keys), Aggregate.distinct(UnionAll.of(parts, columns), columns));
    }

    /**
     * The relation's rows that are in the slice, selected as near to the scans as the passes can.
     */
    public Relation of(Relation relation)
    {
        return keys.isEmpty() ? relation : derivation.rowsIn(this, relation);
    }

    /**
     * The same rows, selected from the relation's output.
     */
    public Relation above(Relation relation)
    {
        return KeyJoin.semi(values, values.columns(), relation, keys);
    }

    /**
     * Whether the keys can be evaluated, without fail, on any row with these columns.
     */
    public boolean readsOnly(Collection<Column> columns)
    {
        return columns.containsAll(columnsOf(keys)) && keys.stream().noneMatch(Scalar::canFail);
    }

    public Slice withKeys(List<? extends Scalar> others)
    {
        return new Slice(derivation, ImmutableList.copyOf(others), values);
    }
}
