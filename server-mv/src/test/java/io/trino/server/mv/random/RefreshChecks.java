package io.trino.server.mv.random;

import io.trino.server.mv.random.Script.Settings;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.trino.server.mv.random.Report.REFRESHES;

/**
 * Creates and refreshes views, and compares what they give by name with their queries.
 */
final class RefreshChecks
{
    private static final String FRESHNESS = "SELECT view_name, freshness FROM system.mv_freshness WHERE schema_name = '%s'";

    private final Dice dice;
    private final Script script;
    private final Trial trial;
    private final RewriteChecks rewrites;
    private final Report report;
    // The views whose query failed in the last round. The next change may mend it
    private final Set<String> broken = new HashSet<>();
    private int created;

    RefreshChecks(Dice dice, Script script, Trial trial, RewriteChecks rewrites, Report report)
    {
        this.dice = dice;
        this.script = script;
        this.trial = trial;
        this.rewrites = rewrites;
        this.report = report;
    }

    void create(Query query, String zone)
            throws StatementFailure
    {
        View view;
        try {
            view = new View("mv" + created++, query, trial.oracle().answer(query, zone), dice.oneIn(3), zone);
        }
        catch (StatementFailure e) {
            report.count("views", "query fails");
            report.note(query.sql(), e);
            return;
        }
        String sql = "CREATE MATERIALIZED VIEW %s %s WITH (%s) AS %s".formatted(
                view.name(),
                view.exactWhenStale() ? "GRACE PERIOD INTERVAL '0' SECOND" : "WHEN STALE FAIL",
                new Layouts(dice).ofView(view.declared()),
                query.sql());
        Settings settings = trial.settings(zone);
        try {
            script.changeView(view.name(), settings, sql);
        }
        catch (StatementFailure e) {
            if (!e.isOneOf("NOT_SUPPORTED", "INVALID_TABLE_PROPERTY", "INVALID_MATERIALIZED_VIEW_PROPERTY")) {
                trial.fail(List.of(), "creation fails", e, settings, sql);
            }
            report.count("views", "refused");
            report.note(sql, e);
            return;
        }
        report.count("views", "created");
        trial.put(view);
        refresh(view, settings);
    }

    void checkFreshViews()
            throws StatementFailure
    {
        Map<String, String> freshness = byView(FRESHNESS);
        for (View view : trial.views()) {
            if (freshness.get(view.name()).equals("FRESH")) {
                checkBeforeRefresh(view, "FRESH");
            }
        }
    }

    /**
     * @return the views that can be refreshed
     */
    List<View> checkAllBeforeRefresh()
            throws StatementFailure
    {
        Map<String, String> freshness = byView(FRESHNESS);
        List<View> valid = new ArrayList<>();
        for (View view : trial.views()) {
            if (trial.has(view) && checkBeforeRefresh(view, freshness.get(view.name()))) {
                valid.add(view);
            }
        }
        return valid;
    }

    void refreshAll(List<View> due)
            throws StatementFailure
    {
        for (View view : due) {
            if (trial.has(view)) {
                refresh(view, trial.settings(dice.oneIn(12) ? trial.anyZone() : view.zone()));
            }
        }
        Map<String, String> techniques = byView(
                """
                SELECT view_name, max_by(concat_ws(' ', technique, reason_code), query_id)
                FROM system.mv_refresh_history WHERE schema_name = '%s' GROUP BY view_name""");
        for (View view : due) {
            if (trial.has(view)) {
                String technique = techniques.get(view.name());
                report.count(technique.startsWith("NO_OP") ? "idle refreshes" : REFRESHES, technique);
            }
        }
    }

    private boolean checkBeforeRefresh(View view, String freshness)
            throws StatementFailure
    {
        report.count("freshness", freshness);
        boolean fresh = freshness.equals("FRESH");
        Result current;
        try {
            current = trial.oracle().answer(view.query(), view.zone());
        }
        catch (StatementFailure e) {
            if (fresh && e.isOneOf("COLUMN_NOT_FOUND", "TYPE_MISMATCH", "FUNCTION_NOT_FOUND", "INVALID_VIEW", "VIEW_IS_STALE")) {
                trial.fail(List.of(view.name()), "FRESH, but its query fails", e, Settings.PLAIN, view.query().sql());
            }
            else if (!broken.add(view.name())) {
                trial.drop(view.name());
            }
            return false;
        }
        broken.remove(view.name());
        if (!view.fits(current)) {
            if (fresh) {
                trial.fail(List.of(view.name()), "FRESH, but its columns do not fit", current.types().toString(), Settings.PLAIN, view.query().sql());
            }
            else {
                replace(view, current);
            }
            return false;
        }
        if (fresh) {
            checkRows(view, "FRESH view");
        }
        else if (view.exactWhenStale() && current.hasColumnsOf(view.declared())) {
            report.count("stale reads", freshness);
            checkRows(view, "stale read");
        }
        return trial.has(view);
    }

    private void replace(View old, Result current)
            throws StatementFailure
    {
        // The old rows must not answer a query meanwhile
        rewrites.askOf(List.of(old), 1);
        if (!trial.has(old)) {
            return;
        }
        report.count("views", "replaced");
        View view = new View(old.name(), old.query(), current, false, old.zone());
        Settings settings = trial.settings(view.zone());
        String sql = "CREATE OR REPLACE MATERIALIZED VIEW %s WHEN STALE FAIL WITH (format_version = 3) AS %s".formatted(view.name(), view.query().sql());
        try {
            script.changeView(view.name(), settings, sql);
        }
        catch (StatementFailure e) {
            trial.fail(List.of(view.name()), "replacement fails", e, settings, sql);
            return;
        }
        refresh(view, settings);
    }

    private void refresh(View old, Settings base)
            throws StatementFailure
    {
        View view = old.refreshedIn(base.zone());
        Result current;
        try {
            current = trial.oracle().answer(view.query(), view.zone());
        }
        catch (StatementFailure _) {
            trial.drop(view.name());
            return;
        }
        String sql = "REFRESH MATERIALIZED VIEW " + view.name();
        Settings settings = base.with("distinct_aggregations_strategy", dice.pick("AUTOMATIC", "AUTOMATIC", "SPLIT_TO_SUBQUERIES"));
        try {
            script.changeView(view.name(), settings, sql);
        }
        catch (StatementFailure e) {
            boolean widened = !current.select(view.declared().names()).hasColumnsOf(view.declared());
            if (widened && e.isOneOf("NUMERIC_VALUE_OUT_OF_RANGE", "INVALID_CAST_ARGUMENT")) {
                replace(view, current);
            }
            else {
                trial.fail(List.of(view.name()), "refresh fails", e, settings, sql);
            }
            return;
        }
        trial.put(view);
        checkRows(view, "refreshed view");
    }

    private void checkRows(View view, String subject)
            throws StatementFailure
    {
        Settings settings = trial.settings(view.zone());
        String sql = "SELECT * FROM " + view.name();
        try {
            trial.compare(List.of(view.name()), subject, script.read(settings, sql), view.query(), settings, sql);
        }
        catch (StatementFailure e) {
            trial.fail(List.of(view.name()), subject + " fails", e, settings, sql);
        }
    }

    private Map<String, String> byView(String sql)
            throws StatementFailure
    {
        return script.read(Settings.PLAIN, sql.formatted(script.schema())).rows().stream()
                .collect(toImmutableMap(row -> row.getFirst().exact(), row -> row.getLast().exact()));
    }
}
