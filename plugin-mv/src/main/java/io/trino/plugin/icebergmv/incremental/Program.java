package io.trino.plugin.icebergmv.incremental;

import com.google.common.collect.Maps;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.SqlPrinter;
import io.trino.plugin.icebergmv.algebra.UnionAll;
import io.trino.plugin.icebergmv.algebra.Values;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

import static io.trino.plugin.icebergmv.algebra.Scalars.FALSE;

/**
 * A refresh as one relation. Each of its rows has values, a store, a {@link RowAction} and a row id.
 *
 * @param violations for each expectation that has been checked, whether the row violates it
 */
public record Program(WriteColumns columns, Relation writes, List<Column> violations)
{
    public Program(WriteColumns columns, Relation writes)
    {
        this(columns, writes, List.of());
    }

    public List<Store> stores()
    {
        return columns.stores();
    }

    /**
     * Whether the writes are {@link WriteColumns#nothing}.
     */
    public boolean writesNothing()
    {
        return writes instanceof Project(Values input, _) && input.rows().isEmpty();
    }

    public Program withWrites(Relation newWrites)
    {
        return new Program(columns, newWrites, violations);
    }

    /**
     * Adds writes that no expectation applies to.
     */
    public Program plus(Relation unchecked)
    {
        Relation added = Project.adding(unchecked, Maps.toMap(violations, _ -> FALSE));
        return withWrites(UnionAll.of(List.of(writes, added), outputs()));
    }

    /**
     * Adds programs that each write one further store. No pass can follow this.
     */
    public Program with(List<Program> others)
    {
        if (others.isEmpty()) {
            return this;
        }
        WriteColumns all = columns.with(others.stream().map(other -> other.stores().getFirst()).toList());
        List<Relation> added = new ArrayList<>();
        for (Program other : others) {
            added.add(all.widen(other.writes(), other.columns(), all.stores().get(stores().size() + added.size()).tag()));
        }
        Project widened = all.widen(writes, columns, columns.store());
        Relation own = Project.of(writes, Relation.concat(all.all(), violations), Relation.concat(widened.scalars(), violations));
        return new Program(all, own, violations).plus(UnionAll.of(added, all.all()));
    }

    /**
     * The values, then the store, the action, the row id and the violations.
     */
    public List<Column> outputs()
    {
        return Relation.concat(columns.all(), violations);
    }

    public String toSql()
    {
        List<Column> outputs = outputs();
        return SqlPrinter.print(writes, outputs, IntStream.range(0, outputs.size()).mapToObj(Inputs::column).toList());
    }
}
