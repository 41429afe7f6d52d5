package io.trino.plugin.icebergmv.incremental.pass;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Correlated;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.LookupSource;
import io.trino.plugin.icebergmv.incremental.rule.Pass;
import io.trino.plugin.icebergmv.incremental.rule.Slice;
import io.trino.plugin.icebergmv.incremental.rule.Stability;

import java.util.List;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;

/**
 * Slices what a subquery reads by the keys of its few outer rows. Trino plans a subquery as a left join, which no dynamic filter passes.
 */
final class NarrowedSubqueries
        implements Pass
{
    @Override
    public boolean addsStages()
    {
        return true;
    }

    @Override
    public Optional<Relation> lookUp(Relation lookup, Relation fewRows, Slice slice)
    {
        if (!(lookup instanceof Correlated subquery)) {
            return Optional.empty();
        }
        Relation query = LookupSource.rightWith(subquery, source -> narrow(subquery, source, fewRows, slice));
        return Optional.of(subquery.withInputs(ImmutableList.of(fewRows, query)));
    }

    private static Relation narrow(Correlated subquery, LookupSource source, Relation fewRows, Slice slice)
    {
        List<Scalar> outerKeys = source.outerKeys();
        List<Scalar> shared = outerKeys.stream().filter(slice.keys()::contains).collect(toImmutableList());
        if (shared.isEmpty()) {
            if (outerKeys.isEmpty() || !Stability.of(subquery.input()).rowsRepeat()) {
                return source.relation();
            }
            return matching(slice.derivation(), source, outerKeys, new Slice.Source(beforeSubqueries(fewRows, columnsOf(outerKeys)), outerKeys));
        }
        if (shared.equals(slice.keys())) {
            return slice.withKeys(source.innerKeys(shared)).of(source.relation());
        }
        List<Column> values = shared.stream().map(key -> slice.values().columns().get(slice.keys().indexOf(key))).collect(toImmutableList());
        return matching(slice.derivation(), source, shared, new Slice.Source(slice.values(), values));
    }

    private static Relation matching(Derivation derivation, LookupSource source, List<Scalar> outerKeys, Slice.Source values)
    {
        return Slice.fromSources(derivation, source.innerKeys(outerKeys), ImmutableList.of(values)).of(source.relation());
    }

    /**
     * Rows with at least these rows' values in the columns. Without this, each subquery of a chain would double the work of those before it.
     */
    private static Relation beforeSubqueries(Relation rows, Set<Column> columns)
    {
        return switch (rows) {
            case Correlated correlated when correlated.input().columns().containsAll(columns) -> beforeSubqueries(correlated.input(), columns);
            case Filter filter when filter.input() instanceof Correlated -> beforeSubqueries(filter.input(), columns);
            case Project project when columns.stream().allMatch(project::passes) -> beforeSubqueries(project.input(), columns);
            default -> rows;
        };
    }
}
