package io.trino.plugin.icebergmv.proof;

import io.trino.plugin.icebergmv.algebra.Aggregate;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.InnerJoin;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.incremental.Program;
import io.trino.plugin.icebergmv.incremental.RowAction;
import io.trino.plugin.icebergmv.incremental.WriteColumns;
import io.trino.spi.type.ArrayType;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.plugin.icebergmv.algebra.Scalars.coalesce;
import static io.trino.plugin.icebergmv.algebra.Scalars.integer;
import static io.trino.plugin.icebergmv.algebra.Scalars.nullOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.or;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static java.util.Collections.nCopies;

/**
 * Totals that a refresh computes beside its rows. They reach the writers in the program's last value, an array in which each follows its number.
 * One that does not arrive is zero.
 */
final class Tallies
{
    private static final Column PAIRS = new Column(new ArrayType(BIGINT));

    private final List<Optional<Counter>> counters = new ArrayList<>();
    private final List<Relation> totals = new ArrayList<>();

    boolean isEmpty()
    {
        return totals.isEmpty();
    }

    /**
     * For each number, the counter that its total is added to.
     */
    List<Optional<Counter>> counters()
    {
        return List.copyOf(counters);
    }

    void addTotal(Counter counter, Relation rows, Scalar amount)
    {
        addTotals(List.of(List.of(Optional.of(counter))), rows, Optional.empty(), List.of(amount));
    }

    /**
     * @param targets for each value of the group column, from zero, a counter for each amount
     */
    void addTotals(List<List<Optional<Counter>>> targets, Relation rows, Optional<Column> group, List<Scalar> amounts)
    {
        Map<Column, Call> sums = new LinkedHashMap<>();
        List<Scalar> pairs = new ArrayList<>();
        for (Scalar amount : amounts) {
            Scalar first = integer(counters.size() + sums.size());
            Column sum = new Column(BIGINT);
            sums.put(sum, Call.of("sum", amount));
            pairs.add(group.map(number -> sql(BIGINT, "(? + ? * ?)", first, number, integer(amounts.size()))).orElse(first));
            pairs.add(coalesce(sum, integer(0)));
        }
        targets.forEach(counters::addAll);
        Relation nonZero = Filter.of(
                new Aggregate(rows, group.stream().toList(), sums),
                or(sums.keySet().stream().map(sum -> sql(BOOLEAN, "(? <> 0)", sum)).toList()));
        totals.add(new Project(nonZero, Map.of(PAIRS, sql(PAIRS.type(), "ARRAY[" + String.join(", ", nCopies(pairs.size(), "?")) + "]", pairs))));
    }

    /**
     * In rows of their own, which are stored nowhere.
     */
    Program after(Program program)
    {
        Program wider = withPairs(program, Project.adding(program.writes(), Map.of(PAIRS, nullOf(PAIRS.type()))));
        WriteColumns columns = wider.columns();
        List<Scalar> values = columns.values().stream().map(value -> value.equals(PAIRS) ? value : sql(value.type(), "NULL")).toList();
        return wider.plus(columns.write(all(), values, columns.rows().tag(), RowAction.DISCARD.tag(), nullOf(columns.rowId().type())));
    }

    /**
     * On each of the program's rows, so that the statement reports no more rows than it writes.
     */
    Program beside(Program program)
    {
        Column arrays = new Column(new ArrayType(PAIRS.type()));
        Relation oneRow = new Project(
                new Aggregate(all(), List.of(), Map.of(arrays, Call.of("array_agg", PAIRS))),
                Map.of(PAIRS, sql(PAIRS.type(), "flatten(?)", arrays)));
        // Trino would take the cross join for one of the query's own, and leave those in the order in which they were written
        return withPairs(program, new InnerJoin(List.of(Unnest.fence(program.writes()), oneRow), List.of()));
    }

    private Relation all()
    {
        return UnionAll.of(totals, List.of(PAIRS));
    }

    private static Program withPairs(Program program, Relation writes)
    {
        return new Program(program.columns().withValue(PAIRS), writes, program.violations());
    }
}
