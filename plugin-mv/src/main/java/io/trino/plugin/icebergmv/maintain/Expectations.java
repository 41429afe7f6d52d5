package io.trino.plugin.icebergmv.maintain;

import com.google.common.collect.Maps;
import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Filter;
import io.trino.plugin.icebergmv.algebra.NamedProject;
import io.trino.plugin.icebergmv.algebra.Project;
import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Unnest;
import io.trino.plugin.icebergmv.incremental.Program;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.plugin.icebergmv.incremental.WriteColumns;
import io.trino.plugin.icebergmv.view.Expectation;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.ViewDefinition;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.algebra.Scalars.FALSE;
import static io.trino.plugin.icebergmv.algebra.Scalars.TRUE;
import static io.trino.plugin.icebergmv.algebra.Scalars.and;
import static io.trino.plugin.icebergmv.algebra.Scalars.ifElse;
import static io.trino.plugin.icebergmv.algebra.Scalars.or;
import static io.trino.plugin.icebergmv.incremental.RowAction.DISCARD;
import static io.trino.plugin.icebergmv.incremental.RowAction.INSERT;
import static io.trino.plugin.icebergmv.incremental.RowAction.INSERT_REREAD;
import static io.trino.spi.type.BooleanType.BOOLEAN;

/**
 * The pass that checks a program's new rows against the view's expectations.
 */
public final class Expectations
{
    private Expectations() {}

    /**
     * Flags the violations, and moves the rows that an expectation drops to the hidden store, or discards them if there is none.
     */
    public static Program check(Program program, ViewDefinition definition)
    {
        List<Expectation> expectations = definition.settings().expectations();
        if (expectations.isEmpty()) {
            return program;
        }
        WriteColumns columns = program.columns();
        if (program.writesNothing()) {
            List<Column> flags = expectations.stream().map(_ -> new Column(BOOLEAN)).toList();
            return new Program(columns, Project.adding(program.writes(), Maps.toMap(flags, _ -> FALSE)), flags);
        }
        Scalar inserts = or(new Scalar.Equal(columns.action(), INSERT.tag()), new Scalar.Equal(columns.action(), INSERT_REREAD.tag()));
        Scalar isNew = and(inserts, new Scalar.Equal(columns.store(), columns.rows().tag()));
        Map<Column, Scalar> violations = new LinkedHashMap<>();
        List<Scalar> dropping = new ArrayList<>();
        for (Expectation expectation : expectations) {
            Column violated = new Column(BOOLEAN);
            violations.put(violated, ifElse(isNew, NamedProject.text(BOOLEAN, ExpectationSql.violation(expectation)), FALSE));
            if (expectation.action() == Expectation.Action.DROP_ROW) {
                dropping.add(violated);
            }
        }
        Map<Column, String> names = new LinkedHashMap<>();
        definition.columns().forEach(declared -> names.put(columns.values().get(names.size()), declared.name()));
        Program checked = new Program(columns, new NamedProject(program.writes(), names, violations), List.copyOf(violations.keySet()));
        return dropping.isEmpty() ? checked : drop(checked, or(dropping));
    }

    /**
     * The same for rows that reach no commit, and so must fail the query themselves.
     */
    static Program enforce(Program program, MaterializedView view)
    {
        Program checked = check(program, view.definition());
        List<Expectation> expectations = view.definition().settings().expectations();
        Scalar passes = TRUE;
        for (int index = expectations.size() - 1; index >= 0; index--) {
            if (expectations.get(index).action() == Expectation.Action.FAIL) {
                Scalar failure = NamedProject.text(BOOLEAN, ExpectationSql.failure(view.name(), expectations.get(index)));
                passes = ifElse(checked.violations().get(index), failure, passes);
            }
        }
        if (passes.equals(TRUE)) {
            return checked;
        }
        // A plain filter would be pushed into the query, and could fail on a row that a join or another filter leaves out
        Column kept = new Column(BOOLEAN);
        return checked.withWrites(Filter.of(Unnest.of(checked.writes(), kept, "ARRAY[?]", passes), kept));
    }

    private static Program drop(Program program, Scalar isDropped)
    {
        WriteColumns columns = program.columns();
        Map<Column, Scalar> outputs = new LinkedHashMap<>(Maps.toMap(program.outputs(), column -> column));
        columns.findStore(Store.HIDDEN).ifPresentOrElse(
                hidden -> outputs.put(columns.store(), ifElse(isDropped, hidden.tag(), columns.store())),
                () -> outputs.put(columns.action(), ifElse(isDropped, DISCARD.tag(), columns.action())));
        return program.withWrites(new Project(program.writes(), outputs));
    }
}
