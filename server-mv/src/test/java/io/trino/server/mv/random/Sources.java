package io.trino.server.mv.random;

import io.trino.server.mv.random.Query.Source;
import io.trino.server.mv.random.Script.Settings;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import static java.util.stream.Collectors.joining;

/**
 * Two tables and a logical view. Their columns are read back after each change, so no model of them can be wrong.
 */
final class Sources
{
    static final String FACTS = "t";
    static final String DIMENSION = "u";
    static final String LOGICAL_VIEW = "lv";

    private final Dice dice;
    private final Script script;
    private final Report report;
    private final Map<String, Result> contents = new HashMap<>();
    private final Map<String, TableChanges> tables;

    Sources(Dice dice, Script script, Report report)
            throws StatementFailure
    {
        this.dice = dice;
        this.script = script;
        this.report = report;
        tables = Map.of(FACTS, new TableChanges(dice, script, FACTS, 4), DIMENSION, new TableChanges(dice, script, DIMENSION, 1));
        create(FACTS);
        create(DIMENSION);
        defineLogicalView();
    }

    boolean has(String name)
    {
        return contents.containsKey(name);
    }

    Source source(String name)
    {
        Result content = contents.get(name);
        List<Term> columns = new ArrayList<>();
        for (int index = 0; index < content.names().size(); index++) {
            String column = content.names().get(index);
            columns.add(new Term(name + "." + column, Kind.of(column, content.types().get(index))));
        }
        return new Source(name, name, columns);
    }

    /**
     * Mostly of their schemas.
     */
    void changeTables()
            throws StatementFailure
    {
        for (int count = 1 + dice.below(2); count > 0; count--) {
            change(dice.oneIn(5) ? DIMENSION : FACTS, !dice.oneIn(3));
        }
    }

    void changeRows()
            throws StatementFailure
    {
        change(FACTS, false);
    }

    void changeLogicalView()
            throws StatementFailure
    {
        if (dice.oneIn(6) || !reload(LOGICAL_VIEW)) {
            defineLogicalView();
        }
    }

    private void change(String table, boolean schema)
            throws StatementFailure
    {
        TableChanges changes = tables.get(table);
        Result content = contents.get(table);
        List<String> statements = schema ? changes.ofSchema(content) : changes.ofRows(content, source(table));
        for (String sql : statements) {
            try {
                script.changeSource(sql);
                report.count("source changes", schema ? "of a schema" : "of rows");
            }
            catch (StatementFailure e) {
                report.count("source changes", "refused");
                report.note(sql, e);
                break;
            }
        }
        // Trino can leave a table unreadable by a rollback, and its compaction can alter values, which no snapshot tells
        boolean compacted = statements.stream().anyMatch(sql -> sql.endsWith("EXECUTE optimize"));
        if (!reload(table) || (compacted && !contents.get(table).text(Cell::exact).equals(content.text(Cell::exact)))) {
            report.count("source changes", "damaged the table");
            script.changeSource("DROP TABLE " + table);
            create(table);
        }
    }

    private void create(String table)
            throws StatementFailure
    {
        script.changeSource(tables.get(table).create());
        contents.put(table, script.read(Settings.PLAIN, "TABLE " + table));
        script.changeSource(tables.get(table).insert(contents.get(table), 6));
        contents.put(table, script.read(Settings.PLAIN, "TABLE " + table));
    }

    private void defineLogicalView()
            throws StatementFailure
    {
        Source facts = source(FACTS);
        String columns = dice.oneIn(2) ? "*" : dice.shuffled(facts.columns()).stream().map(Term::sql).collect(joining(", "));
        String filter = dice.oneIn(2) ? "" : " WHERE " + new Terms(dice, facts.columns()).comparison(dice.pick(facts.columns())).sql();
        script.changeSource("CREATE OR REPLACE VIEW %s AS SELECT %s FROM %s%s".formatted(LOGICAL_VIEW, columns, FACTS, filter));
        if (!reload(LOGICAL_VIEW)) {
            defineLogicalView();
        }
    }

    private boolean reload(String name)
    {
        try {
            contents.put(name, script.read(Settings.PLAIN, "TABLE " + name));
            return true;
        }
        catch (StatementFailure _) {
            return false;
        }
    }
}
