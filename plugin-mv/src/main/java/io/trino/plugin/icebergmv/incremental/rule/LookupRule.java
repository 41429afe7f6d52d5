package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Correlation;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalar.Equal;
import io.trino.plugin.icebergmv.algebra.Subquery;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * Lookups: left joins, subqueries and lateral joins, which extend each left row by what it finds on the right.
 * While the right is unchanged they change by the left's change, extended. Otherwise the left rows
 * with a key that either side touched are evaluated at both moments.
 */
public record LookupRule(Relation node)
        implements Rule
{
    @Override
    public Stability stability()
    {
        Stability left = Stability.of(left());
        Stability right = Stability.of(right());
        Stability both = left.combine(right);
        if (!findsSameRows(left, right)) {
            boolean rowsRepeat = left.rowsRepeat() && node instanceof Subquery;
            return new Stability(both.levels(), rowsRepeat, both.breaksTies()).with(addedColumns(), _ -> Stability.Level.UNSTABLE);
        }
        Stability result = new Stability(both.levels(), left.rowsRepeat(), both.breaksTies());
        if (node instanceof Subquery subquery && subquery.isScalar()) {
            return result.with(addedColumns(), _ -> subquery.selected().stream().map(right::level).max(Comparator.naturalOrder()).orElseThrow());
        }
        return result;
    }

    @Override
    public Delta delta(Derivation derivation)
    {
        if (derivation.hasChanged(right())) {
            return SingleValue.of(node).map(total -> total.delta(derivation)).orElseGet(() -> derivation.difference(node, touchedSlice(derivation)));
        }
        Delta left = derivation.delta(left()).orElseThrow();
        return (canFail() ? left.withoutSpuriousRows() : left).through(rows -> extend(derivation, rows));
    }

    @Override
    public Relation touched(Derivation derivation, Set<Column> columns)
    {
        return derivation.bothMoments(node, touchedSlice(derivation), columns);
    }

    @Override
    public Relation superset(Derivation derivation, Moment moment)
    {
        Relation left = derivation.superset(left(), moment);
        if (!findsSameRows(Stability.of(left()), Stability.of(right()))) {
            return Project.addingNulls(left, addedColumns());
        }
        return node.withInputs(ImmutableList.of(left, derivation.at(right(), moment)));
    }

    @Override
    public List<Scalar> sliceKeys()
    {
        List<LookupSource> sources = LookupSource.findAll(node);
        List<LookupSource> tied = sources.stream().filter(source -> Stability.of(source.relation()).breaksTies()).collect(toImmutableList());
        List<Scalar> leftKeys = Rule.of(left()).sliceKeys();
        boolean leftTies = Stability.of(left()).breaksTies();
        if (tied.isEmpty() && (leftTies || !leftKeys.isEmpty())) {
            return leftKeys;
        }
        List<Scalar> keys = new ArrayList<>(sources.stream().flatMap(source -> source.outerKeys().stream()).distinct().toList());
        keys.removeIf(key -> leftTies && !leftKeys.contains(key));
        for (LookupSource source : tied) {
            List<Scalar> inner = Rule.of(source.relation()).sliceKeys();
            keys.retainAll(source.keys().stream().filter(key -> inner.contains(key.right())).map(Equal::left).toList());
        }
        return keys;
    }

    @Override
    public List<Origin> origins(Column column)
    {
        if (addedColumns().contains(column)) {
            return ImmutableList.of();
        }
        List<Origin> origins = new ArrayList<>(Rule.of(left()).origins(column));
        for (LookupSource source : LookupSource.findAll(node)) {
            boolean isExactKey = TypeTraits.equalMeansIdentical(column.type()) && source.outerKeys().contains(column);
            if (isExactKey && source.innerKeys(ImmutableList.of(column)).getFirst() instanceof Column inner) {
                origins.addAll(Rule.of(source.relation()).origins(inner));
            }
        }
        return origins;
    }

    private Slice touchedSlice(Derivation derivation)
    {
        List<Scalar> keys = keys(derivation);
        if (keys.isEmpty()) {
            return derivation.whole(node);
        }
        List<Slice.Source> leftValues = derivation.touchedValues(left(), keys).stream().toList();
        return Slice.fromSources(derivation, keys, Relation.concat(leftValues, rightValues(derivation, keys)));
    }

    /**
     * The left values that each changed part of the right is matched by.
     */
    public List<Scalar> keys(Derivation derivation)
    {
        Correlation correlation = new Correlation();
        if (right().descendants().stream().anyMatch(part -> part.scalars().stream().anyMatch(Scalar::readsClock) && !correlation.isClosed(part))) {
            return ImmutableList.of();
        }
        List<LookupSource> sources = LookupSource.findAll(node);
        List<Scalar> keys = new ArrayList<>(sources.stream().flatMap(source -> source.outerKeys().stream()).distinct().toList());
        sources.stream().filter(source -> derivation.hasChanged(source.relation())).forEach(source -> keys.retainAll(source.outerKeys()));
        return keys;
    }

    /**
     * The values that the right's touched rows have for these keys of the left.
     */
    public List<Slice.Source> rightValues(Derivation derivation, List<Scalar> keys)
    {
        return LookupSource.findAll(node).stream()
                .filter(source -> derivation.hasChanged(source.relation()))
                .map(source -> derivation.touchedValues(source.relation(), source.innerKeys(keys)).orElseThrow())
                .collect(toImmutableList());
    }

    /**
     * Looks a few left rows up in the right as it is now.
     */
    public Relation extend(Derivation derivation, Relation rows)
    {
        return derivation.lookUp(derivation.at(node, Moment.CURRENT), rows, Slice.everything(derivation));
    }

    private boolean findsSameRows(Stability left, Stability right)
    {
        return right.rowsRepeat() && left.combine(right).areStable(node.scalars()) && left.areExact(new Correlation().outerColumns(right()));
    }

    public boolean canFail()
    {
        if (node instanceof LeftJoin) {
            return node.scalars().stream().anyMatch(Scalar::canFail);
        }
        // A scalar subquery fails when it finds a second row
        return (node instanceof Subquery subquery && subquery.isScalar())
                || Stream.concat(Stream.of(node), right().descendants().stream()).flatMap(part -> part.scalars().stream()).anyMatch(Scalar::canFail);
    }

    public List<Column> addedColumns()
    {
        return node instanceof Subquery subquery ? ImmutableList.of(subquery.result()) : right().columns();
    }

    public Relation left()
    {
        return node.inputs().getFirst();
    }

    public Relation right()
    {
        return node.inputs().getLast();
    }
}
