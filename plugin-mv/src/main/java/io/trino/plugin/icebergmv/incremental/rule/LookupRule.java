package io.trino.plugin.icebergmv.incremental.rule;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Correlated;
import io.trino.plugin.icebergmv.algebra.Correlation;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.LeftJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalar.Equal;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.algebra.Subquery;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Values;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.incremental.pass.KeyedExists;
import io.trino.plugin.icebergmv.incremental.pass.KeyedLeftJoin;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;

/**
 * Left joins, subqueries and lateral joins, which extend each left row by what it finds on the right.
 * While the right is unchanged they change by the left's change, extended. Otherwise the left rows
 * with a key that either side touched are evaluated at both moments.
 */
record LookupRule(Relation node)
        implements Rule
{
    @Override
    public Stability stability()
    {
        Stability left = Stability.of(left());
        Stability right = Stability.of(right());
        Stability both = left.combine(right);
        if (!findsSameRows(left, right)) {
            return new Stability(both.levels(), left.rowsRepeat() && node instanceof Subquery, both.breaksTies()).with(addedColumns(), _ -> Stability.Level.UNSTABLE);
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
            return KeyedLeftJoin.of(node).map(join -> join.delta(derivation))
                    .or(() -> KeyedExists.of(node).flatMap(exists -> exists.delta(derivation)))
                    .orElseGet(() -> derivation.difference(node, touchedSlice(derivation)));
        }
        Delta left = derivation.delta(left()).orElseThrow();
        return (canFail() ? left.withoutSpuriousRows() : left).through(rows -> extend(derivation, rows));
    }

    @Override
    public Relation touched(Derivation derivation, Set<Column> columns)
    {
        if (!Collections.disjoint(columns, addedColumns())) {
            if (derivation.hasChanged(right()) || canFail()) {
                return derivation.bothMoments(node, touchedSlice(derivation), columns);
            }
            Set<Column> read = Sets.union(columnsOf(node.scalars()), new Correlation().outerColumns(right()));
            return extend(derivation, derivation.touched(left(), Sets.union(columns, read)).orElseThrow());
        }

        List<Relation> parts = new ArrayList<>(derivation.touched(left(), columns).stream().toList());
        if (derivation.hasChanged(right())) {
            List<Scalar> keys = keys(derivation);
            List<Column> wanted = ImmutableList.copyOf(columns);
            if (!keys.isEmpty() && keys.containsAll(wanted) && wanted.stream().map(Column::type).allMatch(TypeTraits::equalMeansIdentical)) {
                rightValues(derivation, ImmutableList.copyOf(wanted)).forEach(source -> parts.add(Project.of(source.rows(), wanted, source.values().stream().map(Scalars::attempt).toList())));
            }
            else {
                Slice slice = keys.isEmpty() ? derivation.whole(node) : Slice.of(keys, rightValues(derivation, keys), derivation.savesStages());
                parts.add(slice.of(derivation.superset(left(), Moment.PREVIOUS)));
            }
        }
        return UnionAll.of(parts, columns);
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
    public Relation slice(Slice slice)
    {
        if (!left().columns().containsAll(columnsOf(slice.keys()))) {
            return slice.above(node);
        }
        return withSmallLeft(slice.of(left()), slice);
    }

    @Override
    public List<Scalar> sliceKeys()
    {
        List<Anchor> anchors = Anchor.findAll(node);
        List<Anchor> tied = anchors.stream().filter(anchor -> Stability.of(anchor.relation()).breaksTies()).collect(toImmutableList());
        List<Scalar> leftKeys = Rule.of(left()).sliceKeys();
        boolean leftTies = Stability.of(left()).breaksTies();
        if (tied.isEmpty() && (leftTies || !leftKeys.isEmpty())) {
            return leftKeys;
        }
        List<Scalar> keys = new ArrayList<>(anchors.stream().flatMap(anchor -> anchor.outerKeys().stream()).distinct().toList());
        keys.removeIf(key -> leftTies && !leftKeys.contains(key));
        for (Anchor anchor : tied) {
            List<Scalar> inner = Rule.of(anchor.relation()).sliceKeys();
            keys.retainAll(anchor.keys().stream().filter(key -> inner.contains(key.right())).map(Equal::left).toList());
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
        for (Anchor anchor : Anchor.findAll(node)) {
            if (TypeTraits.equalMeansIdentical(column.type()) && anchor.outerKeys().contains(column) && anchor.innerKeys(ImmutableList.of(column)).getFirst() instanceof Column inner) {
                origins.addAll(Rule.of(anchor.relation()).origins(inner));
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
        Slice touched = Slice.of(keys, Relation.concat(derivation.touchedValues(left(), keys).stream().toList(), rightValues(derivation, keys)), derivation.savesStages());
        if (derivation.savesStages() || !touched.readsOnly(left().columns())) {
            return touched;
        }
        // The right is read for every key of the slice, and a filter on the left may let few of them through
        return filteredTable(left(), columnsOf(keys))
                .filter(table -> !derivation.hasChanged(table))
                .map(table -> Slice.of(keys, ImmutableList.of(new Slice.Source(touched.of(derivation.at(table, Moment.CURRENT)), keys)), false))
                .orElse(touched);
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

    /**
     * The left values that each changed part of the right is matched by.
     */
    private List<Scalar> keys(Derivation derivation)
    {
        Correlation correlation = new Correlation();
        if (right().descendants().stream().anyMatch(part -> part.scalars().stream().anyMatch(Scalar::readsClock) && !correlation.isClosed(part))) {
            return ImmutableList.of();
        }
        List<Anchor> anchors = Anchor.findAll(node);
        List<Scalar> keys = new ArrayList<>(anchors.stream().flatMap(anchor -> anchor.outerKeys().stream()).distinct().toList());
        anchors.stream().filter(anchor -> derivation.hasChanged(anchor.relation())).forEach(anchor -> keys.retainAll(anchor.outerKeys()));
        return keys;
    }

    private List<Slice.Source> rightValues(Derivation derivation, List<Scalar> keys)
    {
        return Anchor.findAll(node).stream()
                .filter(anchor -> derivation.hasChanged(anchor.relation()))
                .map(anchor -> derivation.touchedValues(anchor.relation(), anchor.innerKeys(keys)).orElseThrow())
                .collect(toImmutableList());
    }

    private Relation extend(Derivation derivation, Relation rows)
    {
        return new LookupRule(derivation.at(node, Moment.CURRENT)).withSmallLeft(rows, new Slice(ImmutableList.of(), Values.oneEmptyRow(), derivation.savesStages()));
    }

    /**
     * The operator over a few left rows, arranged so that it reads little of the right.
     *
     * @param slice a slice that holds those rows
     */
    private Relation withSmallLeft(Relation rows, Slice slice)
    {
        if (node instanceof LeftJoin join) {
            return new LeftJoin(rows, join.right(), join.conjuncts(), true);
        }
        // Trino plans a subquery as a left join, which no dynamic filter passes
        IdentityHashMap<Relation, Relation> narrowed = new IdentityHashMap<>();
        for (Anchor anchor : Anchor.findAll(node)) {
            narrowed.put(anchor.relation(), slice.savesStages() ? anchor.relation() : narrow(anchor, rows, slice));
        }
        return node.withInputs(ImmutableList.of(rows, Anchor.replace(right(), narrowed)));
    }

    private Relation narrow(Anchor anchor, Relation rows, Slice slice)
    {
        List<Scalar> shared = anchor.outerKeys().stream().filter(slice.keys()::contains).collect(toImmutableList());
        if (!shared.isEmpty()) {
            List<Column> values = shared.stream().map(key -> slice.values().columns().get(slice.keys().indexOf(key))).collect(toImmutableList());
            Slice inner = shared.equals(slice.keys())
                    ? slice.withKeys(anchor.innerKeys(shared))
                    : Slice.of(anchor.innerKeys(shared), ImmutableList.of(new Slice.Source(slice.values(), values)), false);
            return inner.of(anchor.relation());
        }
        List<Scalar> outer = anchor.outerKeys();
        if (outer.isEmpty() || !Stability.of(left()).rowsRepeat()) {
            return anchor.relation();
        }
        return Slice.of(anchor.innerKeys(outer), ImmutableList.of(new Slice.Source(beforeSubqueries(rows, columnsOf(outer)), outer)), false).of(anchor.relation());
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

    private boolean findsSameRows(Stability left, Stability right)
    {
        return right.rowsRepeat() && left.combine(right).areStable(node.scalars()) && left.areExact(new Correlation().outerColumns(right()));
    }

    private boolean canFail()
    {
        if (node instanceof LeftJoin) {
            return node.scalars().stream().anyMatch(Scalar::canFail);
        }
        // A scalar subquery fails when it finds a second row
        return (node instanceof Subquery subquery && subquery.isScalar())
                || Stream.concat(Stream.of(node), right().descendants().stream()).flatMap(part -> part.scalars().stream()).anyMatch(Scalar::canFail);
    }

    private List<Column> addedColumns()
    {
        return node instanceof Subquery subquery ? ImmutableList.of(subquery.result()) : right().columns();
    }

    private Relation left()
    {
        return node.inputs().getFirst();
    }

    private Relation right()
    {
        return node.inputs().getLast();
    }
}
