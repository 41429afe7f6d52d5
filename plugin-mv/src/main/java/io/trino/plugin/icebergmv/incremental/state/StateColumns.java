package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Equality;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Limit;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Pruning;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scalars;
import io.trino.plugin.icebergmv.algebra.Values;
import io.trino.plugin.icebergmv.incremental.WriteColumns;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;
import static io.trino.plugin.icebergmv.algebra.Scalars.isNotNull;
import static io.trino.plugin.icebergmv.algebra.Scalars.not;
import static io.trino.plugin.icebergmv.algebra.Scalars.onlyIf;
import static io.trino.plugin.icebergmv.algebra.Scalars.or;
import static java.util.Objects.requireNonNull;

/**
 * Where the keys and the state of merged rows are stored: in a declared column that is exactly one of them, or else after the declared columns.
 */
final class StateColumns
{
    private final List<Column> declared;
    private final List<Relation> steps;
    private final List<Column> keys;
    private final Map<Column, Scalar> results;
    private final boolean ranks;
    private final Map<Column, Integer> positions = new LinkedHashMap<>();
    private final List<Column> undeclared = new ArrayList<>();
    private final WriteColumns writeColumns;

    /**
     * @param values for each stored column, its value
     */
    record Presented(Relation rows, List<Scalar> values, Scalar visible) {}

    /**
     * @param top the steps from the state to the declared columns
     * @param keys what a stored row keeps for as long as it is stored
     * @param results the columns that the steps read and that follow from the state
     */
    StateColumns(List<Column> declared, Top top, List<Column> keys, List<Column> state, Map<Column, Scalar> results, boolean ranks)
    {
        this.declared = declared;
        this.steps = top.steps();
        this.keys = keys;
        this.results = results;
        this.ranks = ranks;

        Map<Column, Column> copies = top.originals();
        List<Scalar> originals = declared.stream().map(column -> column.replace(copies).replace(results)).collect(toImmutableList());
        for (Column column : Relation.concat(keys, state)) {
            if (originals.contains(column)) {
                positions.put(column, originals.indexOf(column));
            }
            else {
                positions.put(column, declared.size() + undeclared.size());
                undeclared.add(column);
            }
        }
        List<Scalar> values = Relation.concat(declared, undeclared);
        this.writeColumns = WriteColumns.withHiddenRows(Relation.concat(values, ranks ? ImmutableList.of(TRUE) : ImmutableList.of()));
    }

    WriteColumns writeColumns()
    {
        return writeColumns;
    }

    /**
     * Whether one row depends on others. If so, the last stored column tells whether it was visible.
     */
    boolean ranks()
    {
        return ranks;
    }

    /**
     * Of an operator's own store, which holds rows that are not visible only if it ranks them.
     */
    Scalar isVisible(List<Column> stored)
    {
        return hidesRows() ? stored.getLast() : TRUE;
    }

    /**
     * Whether a stored column is one of the keys.
     */
    boolean isKey(int position)
    {
        return keys.stream().anyMatch(key -> position(key) == position);
    }

    boolean hidesRows()
    {
        return steps.stream().anyMatch(step -> step instanceof Filter || step instanceof Limit);
    }

    /**
     * The keys and then the state.
     */
    List<Column> stateColumns()
    {
        return ImmutableList.copyOf(positions.keySet());
    }

    int position(Column stateColumn)
    {
        return requireNonNull(positions.get(stateColumn));
    }

    /**
     * @param groups rows with the state columns
     * @param exists a column that is false for a group that is gone, or {@link Scalars#TRUE}
     */
    Presented present(Relation groups, Scalar exists)
    {
        Presentation presentation = new Presentation(groups, exists, results, steps);
        Relation rows = presentation.rows(declared);
        List<Scalar> values = new ArrayList<>();
        for (Column column : declared) {
            values.add(positions.containsValue(values.size()) || !hidesRows() ? column : onlyIf(presentation.visible(), column));
        }
        values.addAll(undeclared);
        if (ranks) {
            values.add(presentation.visible());
        }
        return new Presented(rows, values, hidesRows() ? presentation.visible() : TRUE);
    }

    /**
     * The keys and accumulators that these stored columns, and whether a group is visible, follow from.
     */
    Set<Column> stateBehind(IntPredicate isWanted)
    {
        if (IntStream.range(0, writeColumns.types().size()).allMatch(isWanted)) {
            return positions.keySet();
        }
        Presented presented = present(new Values(stateColumns(), ImmutableList.of()), TRUE);
        List<Scalar> wanted = IntStream.range(0, presented.values().size()).filter(isWanted).mapToObj(presented.values()::get).toList();
        Project rows = Project.computing(presented.rows(), Relation.concat(wanted, ImmutableList.of(presented.visible())));
        return columnsOf(Pruning.prune(rows, rows.columns()).descendants().stream().flatMap(node -> node.scalars().stream()).toList());
    }

    /**
     * Whether a group that is both stored and presented must be written again.
     *
     * @param merged the state to compare. A touched group with none is always replaced
     */
    Scalar differs(List<Column> merged, List<Column> stored, List<Scalar> presented)
    {
        List<Scalar> differences = new ArrayList<>();
        merged.stream()
                .map(this::position)
                .forEach(i -> differences.add(not(Equality.notDistinct(stored.get(i), presented.get(i)))));
        if (ranks) {
            IntStream.range(0, stored.size())
                    .filter(i -> !positions.containsValue(i))
                    .forEach(i -> differences.add(mayDiffer(stored.get(i), presented.get(i))));
        }
        return or(differences);
    }

    static Scalar mayDiffer(Scalar stored, Scalar presented)
    {
        if (!Equality.isMatchable(stored.type())) {
            return or(isNotNull(stored), isNotNull(presented));
        }
        Stream<Scalar> left = Equality.identity(ImmutableList.of(stored)).stream();
        return not(and(Streams.zip(left, Equality.identity(ImmutableList.of(presented)).stream(), Equality::notDistinct).toList()));
    }
}
