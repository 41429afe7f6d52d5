package io.trino.plugin.icebergmv.proof;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Read;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.incremental.Inputs;
import io.trino.plugin.icebergmv.proof.Counter.Measure;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.integer;
import static io.trino.plugin.icebergmv.algebra.Scalars.nullOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.or;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * The queries that count a join's exceptions. Each groups the keys of both tables together, which gives every key's rows on each side.
 * The exceptions are sums over the keys, so they change only by the keys that a change has.
 */
final class JoinCounts
{
    static final List<Measure> KEYS = List.of(Measure.DUPLICATE_KEYS);
    static final List<Measure> ROWS = List.of(Measure.DUPLICATE_KEYS, Measure.UNMATCHED_ROWS, Measure.REPEATED_ROWS);

    private static final Column SIGN = new Column(BIGINT);
    private static final Column JOIN_NUMBER = new Column(BIGINT);
    private static final Column FROM_ROWS = new Column(BIGINT);
    private static final Column TO_ROWS = new Column(BIGINT);
    private static final Column FROM_CHANGE = new Column(BIGINT);
    private static final Column TO_CHANGE = new Column(BIGINT);
    private static final Scalar ZERO = integer(0);
    private static final Scalar ONE = integer(1);

    private final Function<CatalogSchemaTableName, String> tables;
    private final Tallies tallies;
    private final Map<Edge, List<Measure>> small = new LinkedHashMap<>();

    /**
     * Rows that each add a weight to one of the sums for their key.
     */
    private record Part(Relation rows, List<? extends Scalar> keys, Column sum, Scalar weight) {}

    /**
     * @param backward what is counted of the reversed edge
     */
    private record Join(Edge edge, List<Measure> forward, List<Measure> backward, List<Part> parts) {}

    /**
     * @param tables gives the SQL that names each as it is now
     */
    JoinCounts(Function<CatalogSchemaTableName, String> tables, Tallies tallies)
    {
        this.tables = tables;
        this.tallies = tallies;
    }

    /**
     * Small tables share one aggregation, since it is planning that takes their time. {@link #finish} adds it.
     */
    void countSmall(Edge edge, List<Measure> measures)
    {
        small.put(edge, measures);
    }

    void countAll(Edge edge, List<Measure> measures)
    {
        count(List.of(whole(edge, measures, List.of())));
    }

    /**
     * The duplicates among the keys of added rows, which are all of them if there were none before.
     */
    void countNewDuplicates(Edge edge, Inputs.Change change)
    {
        Relation added = Filter.of(changed(edge.to(), change), sql(BOOLEAN, "(? > 0)", SIGN));
        Part rows = withKeysOf(List.of(new Part(added, edge.to().keys(), TO_CHANGE, SIGN)), edge.to(), TO_ROWS);
        count(List.of(new Join(edge, KEYS, List.of(), List.of(rows))));
    }

    /**
     * By how much the counts have changed. A key that only the first table's change has keeps its matches, so that table's other rows with it are left unread.
     */
    void countChange(Edge edge, List<Measure> measures, Optional<Inputs.Change> ofFrom, Optional<Inputs.Change> ofTo)
    {
        List<Part> changes = new ArrayList<>();
        List<Part> parts = new ArrayList<>();
        ofTo.ifPresent(change -> changes.add(new Part(changed(edge.to(), change), edge.to().keys(), TO_CHANGE, SIGN)));
        if (measures.equals(ROWS)) {
            ofTo.ifPresent(_ -> parts.add(withKeysOf(changes, edge.from(), FROM_ROWS)));
            ofFrom.ifPresent(change -> changes.add(new Part(changed(edge.from(), change), edge.from().keys(), FROM_CHANGE, SIGN)));
        }
        if (!changes.isEmpty()) {
            parts.add(withKeysOf(changes, edge.to(), TO_ROWS));
            count(List.of(new Join(edge, measures, List.of(), Relation.concat(parts, changes))));
        }
    }

    void countFactRows(Edge.End fact)
    {
        tallies.addTotal(Counter.FACT_ROWS, current(fact), ONE);
    }

    void countFactRows(Edge.End fact, Inputs.Change change)
    {
        tallies.addTotal(Counter.FACT_ROWS, changed(fact, change), SIGN);
    }

    void finish()
    {
        Map<Edge, Join> joins = new LinkedHashMap<>();
        small.forEach((edge, measures) -> {
            if (!joins.containsKey(edge.reversed())) {
                joins.put(edge, whole(edge, measures, small.getOrDefault(edge.reversed(), List.of())));
            }
        });
        if (!joins.isEmpty()) {
            count(List.copyOf(joins.values()));
        }
    }

    private Join whole(Edge edge, List<Measure> forward, List<Measure> backward)
    {
        List<Part> parts = new ArrayList<>(List.of(new Part(current(edge.to()), edge.to().keys(), TO_ROWS, ONE)));
        if (forward.equals(ROWS) || !backward.isEmpty()) {
            parts.add(new Part(current(edge.from()), edge.from().keys(), FROM_ROWS, ONE));
        }
        return new Join(edge, forward, backward, parts);
    }

    // The change's keys are on the build side, so that they prune the table
    private Part withKeysOf(List<Part> changes, Edge.End table, Column sum)
    {
        List<Column> wanted = Column.like(table.keys());
        List<Relation> keys = changes.stream().<Relation>map(change -> Project.of(change.rows(), wanted, change.keys())).toList();
        Project rows = Project.computing(current(table), table.keys());
        List<Scalar> equal = IntStream.range(0, wanted.size()).<Scalar>mapToObj(key -> new Scalar.Equal(rows.columns().get(key), wanted.get(key))).toList();
        return new Part(new InnerJoin(List.of(rows, Aggregate.distinct(UnionAll.of(keys, wanted), wanted)), equal), rows.columns(), sum, ONE);
    }

    private void count(List<Join> joins)
    {
        List<List<Column>> keys = joins.stream().map(join -> Column.like(join.edge().to().keys())).toList();
        List<Column> byJoin = joins.size() > 1 ? List.of(JOIN_NUMBER) : List.of();
        Map<Column, Column> sums = Maps.toMap(
                joins.stream().flatMap(join -> join.parts().stream()).map(Part::sum).collect(toImmutableSet()),
                _ -> new Column(BIGINT));
        Relation groups = group(joins, keys, byJoin, sums);

        Scalar canMatch = or(keys.stream().map(columns -> and(columns.stream().map(Scalars::isNotNull).toList())).toList());
        Function<Column, Scalar> total = sum -> sums.containsKey(sum) ? sums.get(sum) : ZERO;
        Scalar from = total.apply(FROM_ROWS);
        Scalar to = total.apply(TO_ROWS);
        List<Measure> forward = joins.stream().flatMap(join -> join.forward().stream()).distinct().toList();
        List<Measure> backward = joins.stream().flatMap(join -> join.backward().stream()).distinct().toList();
        List<Scalar> amounts = new ArrayList<>();
        for (Measure measure : forward) {
            Scalar now = amount(measure, canMatch, from, to);
            boolean isChange = sums.containsKey(FROM_CHANGE) || sums.containsKey(TO_CHANGE);
            amounts.add(isChange ? minus(now, amount(measure, canMatch, minus(from, total.apply(FROM_CHANGE)), minus(to, total.apply(TO_CHANGE)))) : now);
        }
        backward.forEach(measure -> amounts.add(amount(measure, canMatch, to, from)));

        List<List<Optional<Counter>>> counters = joins.stream()
                .map(join -> Relation.concat(counters(join.edge(), forward, join.forward()), counters(join.edge().reversed(), backward, join.backward())))
                .toList();
        tallies.addTotals(counters, groups, byJoin.stream().findFirst(), amounts);
    }

    private static Relation group(List<Join> joins, List<List<Column>> keys, List<Column> byJoin, Map<Column, Column> sums)
    {
        List<Column> allKeys = Relation.concat(byJoin, keys.stream().flatMap(List::stream).toList());
        List<Column> columns = Relation.concat(allKeys, sums.keySet());
        List<Relation> inputs = new ArrayList<>();
        for (int number = 0; number < joins.size(); number++) {
            for (Part part : joins.get(number).parts()) {
                Map<Column, Scalar> values = new HashMap<>(Project.of(part.rows(), keys.get(number), part.keys()).assignments());
                values.put(JOIN_NUMBER, integer(number));
                sums.keySet().forEach(sum -> values.put(sum, sum.equals(part.sum()) ? part.weight() : ZERO));
                inputs.add(new Project(part.rows(), Maps.toMap(columns, column -> values.getOrDefault(column, nullOf(column.type())))));
            }
        }
        ImmutableMap.Builder<Column, Call> calls = ImmutableMap.builder();
        sums.forEach((weight, sum) -> calls.put(sum, Call.of("sum", weight)));
        return new Aggregate(UnionAll.of(inputs, columns), allKeys, calls.buildOrThrow());
    }

    private static List<Optional<Counter>> counters(Edge edge, List<Measure> computed, List<Measure> wanted)
    {
        return computed.stream().map(measure -> Optional.of(Counter.of(measure, edge.key())).filter(_ -> wanted.contains(measure))).toList();
    }

    /**
     * What a key adds to a count, given its rows in each table.
     */
    private static Scalar amount(Measure measure, Scalar canMatch, Scalar from, Scalar to)
    {
        return switch (measure) {
            case DUPLICATE_KEYS -> sql(BIGINT, "IF(? AND ? > 1, ?, ?)", canMatch, to, ONE, ZERO);
            case UNMATCHED_ROWS -> sql(BIGINT, "IF(? AND ? > 0, ?, ?)", canMatch, to, ZERO, from);
            case REPEATED_ROWS -> sql(BIGINT, "IF(? AND ? > 1, ?, ?)", canMatch, to, from, ZERO);
            case FACT_ROWS, JOINED_ROWS -> throw new IllegalArgumentException("Not counted by key: " + measure);
        };
    }

    private static Scalar minus(Scalar left, Scalar right)
    {
        return sql(BIGINT, "(? - ?)", left, right);
    }

    private Relation current(Edge.End table)
    {
        return Filter.of(new Read(tables.apply(table.scan().table()), namesRead(table)), table.filters());
    }

    private static Relation changed(Edge.End table, Inputs.Change change)
    {
        Map<Column, String> names = new LinkedHashMap<>(namesRead(table));
        names.put(SIGN, Inputs.SIGN);
        return Filter.of(new Read(change.signedRows(), names), table.filters());
    }

    private static Map<Column, String> namesRead(Edge.End table)
    {
        Set<Column> read = columnsOf(Relation.concat(table.keys(), table.filters()));
        return ImmutableMap.copyOf(Maps.filterKeys(table.scan().names(), read::contains));
    }
}
