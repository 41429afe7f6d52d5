package io.trino.plugin.icebergmv.incremental.state;

import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Stored;
import io.trino.plugin.icebergmv.incremental.Program;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.plugin.icebergmv.incremental.WriteColumns;
import io.trino.plugin.icebergmv.incremental.state.StateColumns.Presented;

import java.util.List;

import static java.util.stream.Collectors.joining;

/**
 * The store of an operator inside a query. It holds the operator's columns, and then the state that its strategy merges into.
 */
public final class OperatorStore
{
    private final Merging strategy;
    private final WriteColumns writeColumns;
    private final boolean exposesKeys;

    /**
     * @param exposesKeys as in {@link MergedRows#current}
     */
    OperatorStore(String name, Merging strategy, boolean exposesKeys)
    {
        this.strategy = strategy;
        this.writeColumns = strategy.writeColumns().asStore(name);
        this.exposesKeys = exposesKeys;
    }

    public Store store()
    {
        return writeColumns.stores().getFirst();
    }

    public Relation definition()
    {
        return strategy.query();
    }

    /**
     * It names what the operator reads, since stores are named only by their order in the query.
     */
    public String signature()
    {
        String sources = Stored.scansWithDefinitions(definition()).stream()
                .map(scan -> String.join(", ", scan.names().values()))
                .collect(joining("; "));
        return "%s from (%s)".formatted(meaning(), sources);
    }

    /**
     * The signature without its sources, whose order follows the form of their joins.
     */
    public String meaning()
    {
        return strategy.signature().text(writeColumns.types(), definition());
    }

    /**
     * Writes of all rows, over the operator's own scans.
     */
    public Program recompute()
    {
        return program(strategy.recompute());
    }

    /**
     * The operator's rows over its own scans, with exactly the values that the store gets.
     */
    public Relation compute(List<Column> outputs)
    {
        Presented presented = strategy.compute();
        return Project.of(Filter.of(presented.rows(), presented.visible()), outputs, presented.values().subList(0, outputs.size()));
    }

    Program program(Relation writes)
    {
        return new Program(writeColumns, writes);
    }

    Merging strategy()
    {
        return strategy;
    }

    boolean exposesKeys()
    {
        return exposesKeys;
    }
}
