package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Limit;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Window;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A query, split into the operators at its top that have one input and keep its rows apart, and the relation under them.
 *
 * @param core the highest relation that is no projection, filter, window or limit
 * @param steps the projections, filters, windows and limits above the core, from it upward
 */
public record Top(Relation core, List<Relation> steps)
{
    public static Top of(Relation query)
    {
        List<Relation> steps = new ArrayList<>();
        Relation core = query;
        while (core instanceof Project || core instanceof Filter || core instanceof Window || core instanceof Limit) {
            steps.addFirst(core);
            core = core.inputs().getFirst();
        }
        return new Top(core, ImmutableList.copyOf(steps));
    }

    /**
     * The same steps above another core, which has the same columns.
     */
    Top over(Relation other)
    {
        Relation rows = other;
        for (Relation step : steps) {
            rows = step.withInputs(ImmutableList.of(rows));
        }
        return of(rows);
    }

    Relation query()
    {
        return steps.isEmpty() ? core : steps.getLast();
    }

    /**
     * For each column of the steps that is a plain copy, the column that was first copied.
     */
    public Map<Column, Column> originals()
    {
        Map<Column, Column> originals = new HashMap<>();
        for (Relation step : steps) {
            if (step instanceof Project project) {
                project.assignments().forEach((column, value) -> {
                    if (value instanceof Column source) {
                        originals.put(column, originals.getOrDefault(source, source));
                    }
                });
            }
        }
        return originals;
    }

    /**
     * The keys in which a row of the core is like all those that the steps compare it with.
     */
    List<Column> keysOfEveryWindow(List<Column> keys)
    {
        Map<Column, Column> copies = originals();
        return keys.stream()
                .filter(key -> steps.stream().noneMatch(step -> step instanceof Limit
                        || (step instanceof Window window && window.partition().stream().map(column -> column.replace(copies)).noneMatch(key::equals))))
                .toList();
    }

    boolean hasWindow()
    {
        return steps.stream().anyMatch(Window.class::isInstance);
    }

    /**
     * Whether a step compares each of the core's rows with all the others.
     */
    boolean spansRows()
    {
        return steps.stream().anyMatch(step -> step instanceof Limit || (step instanceof Window window && window.partition().isEmpty()));
    }

    boolean hasOnlyPartitionedWindows()
    {
        return hasWindow() && !spansRows();
    }

    public boolean readsClock()
    {
        return steps.stream().flatMap(step -> step.scalars().stream()).anyMatch(Scalar::readsClock);
    }
}
