package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;

/**
 * Removes the columns, and the operators, that nothing reads.
 */
public final class Pruning
{
    private final Correlation correlation = new Correlation();

    private Pruning() {}

    public static Relation prune(Relation relation, Collection<Column> needed)
    {
        return new Pruning().visit(relation, ImmutableSet.copyOf(needed));
    }

    private Relation visit(Relation relation, Set<Column> needed)
    {
        return switch (relation) {
            case Project project when keep(project.assignments(), needed).keySet().stream().allMatch(project::passes) -> visit(project.input(), needed);
            case Window window when keep(window.calls(), needed).isEmpty() -> visit(window.input(), needed);
            case Subquery subquery when !needed.contains(subquery.result()) -> visit(subquery.input(), needed);
            case Filter filter when dropsScalar(filter, needed) -> {
                Relation rows = visitInputs(filter, needed);
                yield Project.keeping(rows, rows.columns().stream().filter(needed::contains).toList());
            }
            case Scan scan -> new Scan(scan.table(), keep(scan.names(), needed));
            case Project project -> visitInputs(new Project(project.input(), keep(project.assignments(), needed)), ImmutableSet.of());
            case Aggregate aggregate -> visitInputs(new Aggregate(aggregate.input(), aggregate.keys(), keep(aggregate.calls(), needed)), ImmutableSet.of());
            case Window window -> visitInputs(new Window(window.input(), window.partition(), keep(window.calls(), needed)), needed);
            case UnionAll union -> {
                List<Column> kept = union.columns().stream().filter(needed::contains).collect(toImmutableList());
                yield visitInputs(new UnionAll(union.inputs(), kept), needed);
            }
            default -> visitInputs(relation, needed);
        };
    }

    /**
     * A projection then tells the rules that only this filter reads the subquery's value, so that a new value changes few rows.
     */
    private boolean dropsScalar(Filter filter, Set<Column> needed)
    {
        return filter.input() instanceof Subquery subquery
                && subquery.isScalar()
                && !needed.contains(subquery.result())
                && correlation.isClosed(subquery.query())
                && correlation.isClosed(filter);
    }

    private Relation visitInputs(Relation relation, Set<Column> passed)
    {
        Set<Column> needed = new HashSet<>(passed);
        needed.addAll(columnsOf(relation.scalars()));
        List<Relation> inputs = new ArrayList<>();
        // From the right, since a subquery can read the columns of the input on its left
        for (Relation input : relation.inputs().reversed()) {
            Relation pruned = visit(input, needed);
            needed.addAll(correlation.outerColumns(pruned));
            inputs.addFirst(pruned);
        }
        return relation.withInputs(ImmutableList.copyOf(inputs));
    }

    private static <T> Map<Column, T> keep(Map<Column, T> definitions, Set<Column> needed)
    {
        return ImmutableMap.copyOf(Maps.filterKeys(definitions, needed::contains));
    }
}
