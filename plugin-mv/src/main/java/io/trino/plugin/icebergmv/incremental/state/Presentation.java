package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.plugin.icebergmv.algebra.Call;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Limit;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Window;

import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.FALSE;
import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.coalesce;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.integer;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.sql;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * Computes a view's columns from its stored groups. It applies the operators above the aggregate without dropping any group:
 * one that they would drop is marked as not visible, and is stored as a hidden row.
 * No expression is evaluated for such a group, and window functions get NULL from it, so that it makes nothing fail.
 */
final class Presentation
{
    private final Map<Column, Scalar> pending = new HashMap<>();
    private Relation rows;
    private Scalar visible;

    /**
     * @param steps projections, filters, windows and limits, from the aggregate upward
     */
    Presentation(Relation groups, Scalar exists, Map<Column, Scalar> results, List<Relation> steps)
    {
        this.rows = groups;
        this.visible = exists;
        pending.putAll(results);
        steps.forEach(this::apply);
    }

    /**
     * False if a window takes an offset from each group: that of a group which is not visible would fail it.
     */
    static boolean suits(List<Relation> steps)
    {
        return steps.stream()
                .flatMap(step -> step instanceof Window window ? window.calls().values().stream() : Stream.empty())
                .allMatch(over -> columnsOf(offsets(over)).isEmpty());
    }

    private static List<Scalar> offsets(Window.Over over)
    {
        return Relation.concat(over.frame().stream().toList(), over.call().traits().offsetArgument().stream().mapToObj(over.call().arguments()::get).toList());
    }

    Scalar visible()
    {
        return visible;
    }

    /**
     * The groups, with at least these columns.
     */
    Relation rows(Collection<Column> columns)
    {
        evaluate(columns);
        return rows;
    }

    private void apply(Relation step)
    {
        switch (step) {
            case Project project -> pending.putAll(Maps.filterKeys(project.assignments(), column -> !project.passes(column)));
            case Filter filter -> filter(filter.conjuncts());
            case Window window -> window(window.partition(), window.calls());
            case Limit limit -> limit(limit);
            default -> throw new IllegalArgumentException("Not a step above an aggregate: " + step.getClass().getSimpleName());
        }
    }

    private void evaluate(Collection<Column> columns)
    {
        List<Column> missing = columns.stream().distinct().filter(pending::containsKey).collect(toImmutableList());
        if (missing.isEmpty()) {
            return;
        }
        evaluate(columnsOf(missing.stream().map(column -> column.replace(pending)).toList()));
        Map<Column, Scalar> added = new LinkedHashMap<>();
        for (Column column : missing) {
            Scalar value = pending.remove(column);
            if (value != null) {
                added.put(column, value instanceof Column ? value : onlyIf(visible, value));
            }
        }
        rows = Project.adding(rows, added);
    }

    /**
     * A conjunct guards the values that only later ones read.
     */
    private void filter(List<Scalar> conjuncts)
    {
        int start = 0;
        for (int i = 1; i < conjuncts.size(); i++) {
            if (conjuncts.get(i).columns().stream().anyMatch(this::canFailToEvaluate)) {
                hideUnless(and(conjuncts.subList(start, i)));
                start = i;
            }
        }
        hideUnless(and(conjuncts.subList(start, conjuncts.size())));
    }

    private boolean canFailToEvaluate(Column column)
    {
        Scalar value = pending.get(column);
        return value != null && (value.canFail() || value.columns().stream().anyMatch(this::canFailToEvaluate));
    }

    private void hideUnless(Scalar condition)
    {
        evaluate(condition.columns());
        Column stillVisible = new Column(BOOLEAN);
        rows = Project.adding(rows, ImmutableMap.of(stillVisible, coalesce(onlyIf(visible, condition), FALSE)));
        visible = stillVisible;
    }

    private void window(List<Column> partition, Map<Column, Window.Over> calls)
    {
        evaluate(columnsOf(new Window(rows, partition, calls).scalars()));
        rows = new Window(rows, Relation.concat(visible.columns(), partition), ImmutableMap.copyOf(Maps.transformValues(calls, this::ofVisibleGroups)));
    }

    private Window.Over ofVisibleGroups(Window.Over over)
    {
        Call call = over.call();
        // With DISTINCT, Trino wants each sort key to be an argument
        if (!call.order().isEmpty()) {
            return over;
        }
        List<Scalar> arguments = call.arguments().stream()
                .map(argument -> argument instanceof Column ? onlyIf(visible, argument) : argument)
                .collect(toImmutableList());
        return new Window.Over(call.withArguments(arguments), over.ignoreNulls(), over.order(), over.frame(), over.countsRows());
    }

    private void limit(Limit limit)
    {
        Column number = new Column(BIGINT);
        Column rank = limit.withTies() ? new Column(BIGINT) : number;
        Map<Column, Window.Over> calls = new LinkedHashMap<>();
        calls.put(number, Window.Over.of(Call.of("row_number"), limit.order()));
        calls.putIfAbsent(rank, Window.Over.of(Call.of("rank"), limit.order()));
        window(ImmutableList.of(), calls);
        hideUnless(and(
                sql(BOOLEAN, "(? > ?)", number, integer(limit.offset())),
                sql(BOOLEAN, "(? - ? <= ?)", rank, integer(limit.offset()), integer(limit.count().orElse(Long.MAX_VALUE)))));
    }
}
