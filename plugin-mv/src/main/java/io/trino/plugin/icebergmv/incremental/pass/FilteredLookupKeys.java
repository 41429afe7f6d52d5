package io.trino.plugin.icebergmv.incremental.pass;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Correlated;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.Moment;
import io.trino.plugin.icebergmv.incremental.rule.Pass;
import io.trino.plugin.icebergmv.incremental.rule.Slice;

import java.util.Optional;
import java.util.Set;

import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;

/**
 * Drops from a lookup's touched keys those that an unchanged, filtered table on its left does not have.
 * The right is read for every key of the slice, and the filter may let few of them through.
 */
final class FilteredLookupKeys
        implements Pass
{
    @Override
    public boolean addsStages()
    {
        return true;
    }

    @Override
    public Optional<Slice> shrink(Slice slice, Relation node)
    {
        boolean isLookup = node instanceof LeftJoin || node instanceof Correlated;
        if (!isLookup || slice.keys().isEmpty() || !slice.readsOnly(node.inputs().getFirst().columns())) {
            return Optional.empty();
        }
        Derivation derivation = slice.derivation();
        return filteredTable(node.inputs().getFirst(), columnsOf(slice.keys()))
                .filter(table -> !derivation.hasChanged(table))
                .map(table -> new Slice.Source(slice.of(derivation.at(table, Moment.CURRENT)), slice.keys()))
                .map(passing -> Slice.fromSources(derivation, slice.keys(), ImmutableList.of(passing)));
    }

    /**
     * The input of an inner join that these columns come from, if it is a table under a filter that cannot fail.
     */
    private static Optional<Relation> filteredTable(Relation rows, Set<Column> columns)
    {
        return switch (rows) {
            case InnerJoin join -> join.inputs().stream()
                    .filter(input -> input.columns().containsAll(columns))
                    .filter(input -> input instanceof Filter filter && filter.input() instanceof Scan && !and(filter.conjuncts()).canFail())
                    .findFirst();
            case Project project when columns.stream().allMatch(project::passes) -> filteredTable(project.input(), columns);
            case Filter filter -> filteredTable(filter.input(), columns);
            default -> Optional.empty();
        };
    }
}
