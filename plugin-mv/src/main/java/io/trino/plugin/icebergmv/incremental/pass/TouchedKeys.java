package io.trino.plugin.icebergmv.incremental.pass;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Correlated;
import io.trino.plugin.icebergmv.algebra.Correlation;
import io.trino.plugin.icebergmv.algebra.FullJoin;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Window;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.incremental.rule.Derivation;
import io.trino.plugin.icebergmv.incremental.rule.FullJoinRule;
import io.trino.plugin.icebergmv.incremental.rule.LookupRule;
import io.trino.plugin.icebergmv.incremental.rule.Moment;
import io.trino.plugin.icebergmv.incremental.rule.Pass;
import io.trino.plugin.icebergmv.incremental.rule.Slice;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;

/**
 * Where only an operator's keys are wanted of its touched rows, takes them from its inputs' touched rows, and does not evaluate it.
 */
final class TouchedKeys
        implements Pass
{
    @Override
    public Optional<Relation> touched(Derivation derivation, Relation node, Set<Column> columns)
    {
        return switch (node) {
            case Aggregate aggregate when areAmong(columns, aggregate.keys()) -> derivation.touched(aggregate.input(), columns);
            case Window window when areExactlyAmong(columns, window.partition()) -> derivation.touched(window.input(), columns);
            case FullJoin join when !columns.isEmpty() && areExactlyAmong(columns, join.keys().keySet()) -> {
                List<Column> wanted = ImmutableList.copyOf(columns);
                Relation values = new FullJoinRule(join).touchedSlice(derivation, wanted).values();
                yield Optional.of(Project.of(values, wanted, values.columns()));
            }
            case LeftJoin _, Correlated _ -> ofLookup(derivation, new LookupRule(node), columns);
            default -> Optional.empty();
        };
    }

    private static Optional<Relation> ofLookup(Derivation derivation, LookupRule lookup, Set<Column> columns)
    {
        if (Collections.disjoint(columns, lookup.addedColumns())) {
            List<Relation> parts = new ArrayList<>(derivation.touched(lookup.left(), columns).stream().toList());
            if (derivation.hasChanged(lookup.right())) {
                parts.addAll(touchedByRight(derivation, lookup, ImmutableList.copyOf(columns)));
            }
            return Optional.of(UnionAll.of(parts, columns));
        }
        if (derivation.hasChanged(lookup.right()) || lookup.canFail()) {
            return Optional.empty();
        }
        // Only the left's touched rows need be looked up
        Set<Column> read = Sets.union(columnsOf(lookup.node().scalars()), new Correlation().outerColumns(lookup.right()));
        return derivation.touched(lookup.left(), Sets.union(columns, read)).map(rows -> lookup.extend(derivation, rows));
    }

    /**
     * The left rows that the change to the right can affect.
     */
    private static List<Relation> touchedByRight(Derivation derivation, LookupRule lookup, List<Column> wanted)
    {
        List<Scalar> keys = lookup.keys(derivation);
        if (areExactlyAmong(wanted, keys)) {
            return lookup.rightValues(derivation, ImmutableList.copyOf(wanted)).stream()
                    .map(source -> Project.of(source.rows(), wanted, source.values().stream().map(Scalars::attempt).toList()))
                    .collect(toImmutableList());
        }
        Slice slice = keys.isEmpty() ? derivation.whole(lookup.node()) : Slice.fromSources(derivation, keys, lookup.rightValues(derivation, keys));
        return ImmutableList.of(slice.of(derivation.superset(lookup.left(), Moment.PREVIOUS)));
    }

    private static boolean areAmong(Collection<Column> columns, Collection<? extends Scalar> keys)
    {
        return !keys.isEmpty() && keys.containsAll(columns);
    }

    /**
     * Whether, too, the value on one side of an equality can stand for that on the other.
     */
    private static boolean areExactlyAmong(Collection<Column> columns, Collection<? extends Scalar> keys)
    {
        return areAmong(columns, keys) && columns.stream().map(Column::type).allMatch(TypeTraits::equalMeansIdentical);
    }
}
