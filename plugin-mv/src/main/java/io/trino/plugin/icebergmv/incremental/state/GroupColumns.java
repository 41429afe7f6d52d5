package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.algebra.Aggregate;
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
import io.trino.plugin.icebergmv.algebra.Window;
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
 * Where an aggregate's keys and accumulators are stored: in a declared column that is exactly one of them, or else after the declared columns.
 */
final class GroupColumns
{
    private final List<Column> declared;
    private final List<Relation> steps;
    private final GroupState state;
    private final boolean ranksGroups;
    private final List<Column> partitionKeys;
    private final Map<Column, Integer> positions = new LinkedHashMap<>();
    private final List<Column> undeclared = new ArrayList<>();
    private final WriteColumns writeColumns;

    /**
     * @param values for each stored column, its value
     */
    record Presented(Relation rows, List<Scalar> values, Scalar visible) {}

    GroupColumns(Aggregate aggregate, GroupState state, Top top)
    {
        this.declared = top.query().columns();
        this.steps = top.steps();
        this.state = state;
        this.ranksGroups = steps.stream().anyMatch(step -> step instanceof Window || step instanceof Limit);

        Map<Column, Column> copies = top.originals();
        this.partitionKeys = aggregate.keys().stream()
                .filter(key -> steps.stream().noneMatch(step -> step instanceof Limit
                        || (step instanceof Window window && window.partition().stream().map(column -> column.replace(copies)).noneMatch(key::equals))))
                .collect(toImmutableList());
        List<Scalar> originals = declared.stream().map(column -> column.replace(copies).replace(state.results())).collect(toImmutableList());
        for (Column column : Relation.concat(aggregate.keys(), state.accumulators().stream().map(Accumulator::column).toList())) {
            if (originals.contains(column)) {
                positions.put(column, originals.indexOf(column));
            }
            else {
                positions.put(column, declared.size() + undeclared.size());
                undeclared.add(column);
            }
        }
        List<Scalar> values = Relation.concat(declared, undeclared);
        this.writeColumns = WriteColumns.withHiddenRows(Relation.concat(values, ranksGroups ? ImmutableList.of(TRUE) : ImmutableList.of()));
    }

    WriteColumns writeColumns()
    {
        return writeColumns;
    }

    /**
     * Whether one group's row depends on the other groups. If so, the last stored column tells whether it was visible.
     */
    boolean ranksGroups()
    {
        return ranksGroups;
    }

    /**
     * The keys in which a group is like all those that its row depends on.
     */
    List<Column> partitionKeys()
    {
        return partitionKeys;
    }

    boolean hidesRows()
    {
        return steps.stream().anyMatch(step -> step instanceof Filter || step instanceof Limit);
    }

    /**
     * The keys and then the accumulators.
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
     * @param groups rows with the state columns, and perhaps with some functions' values
     * @param exists a column that is false for a group that is gone, or {@link Scalars#TRUE}
     */
    Presented present(Relation groups, Scalar exists)
    {
        Set<Column> given = Set.copyOf(groups.columns());
        Presentation presentation = new Presentation(groups, exists, Maps.filterKeys(state.results(), result -> !given.contains(result)), steps);
        Relation rows = presentation.rows(declared);
        List<Scalar> values = new ArrayList<>();
        for (Column column : declared) {
            values.add(positions.containsValue(values.size()) || !hidesRows() ? column : onlyIf(presentation.visible(), column));
        }
        values.addAll(undeclared);
        if (ranksGroups) {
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
     * @param merged the accumulators to compare. A touched group with none is always replaced
     */
    Scalar differs(List<Accumulator> merged, List<Column> stored, List<Scalar> presented)
    {
        List<Scalar> differences = new ArrayList<>();
        merged.stream()
                .map(accumulator -> position(accumulator.column()))
                .forEach(i -> differences.add(not(Equality.notDistinct(stored.get(i), presented.get(i)))));
        if (ranksGroups) {
            IntStream.range(0, stored.size())
                    .filter(i -> !positions.containsValue(i))
                    .forEach(i -> differences.add(mayDiffer(stored.get(i), presented.get(i))));
        }
        return or(differences);
    }

    private static Scalar mayDiffer(Scalar stored, Scalar presented)
    {
        if (!Equality.isMatchable(stored.type())) {
            return or(isNotNull(stored), isNotNull(presented));
        }
        Stream<Scalar> left = Equality.identity(ImmutableList.of(stored)).stream();
        return not(and(Streams.zip(left, Equality.identity(ImmutableList.of(presented)).stream(), Equality::notDistinct).toList()));
    }
}
