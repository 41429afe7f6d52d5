package io.trino.server.mv.random;

import io.trino.server.mv.random.Oracle.Difference;
import io.trino.server.mv.random.Script.Settings;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The views under test in one schema. A view that goes wrong is reported and dropped, so that the scenario can go on.
 */
final class Trial
{
    private static final List<String> ZONES = List.of("UTC", "UTC", "Pacific/Chatham", "Australia/Lord_Howe", "America/New_York");

    private final long seed;
    private final Dice dice;
    private final Script script;
    private final Report report;
    private final Oracle oracle;
    private final Map<String, View> views = new LinkedHashMap<>();

    Trial(long seed, Dice dice, Script script, Report report)
    {
        this.seed = seed;
        this.dice = dice;
        this.script = script;
        this.report = report;
        oracle = new Oracle(script, report);
    }

    Oracle oracle()
    {
        return oracle;
    }

    List<View> views()
    {
        return List.copyOf(views.values());
    }

    boolean has(View view)
    {
        return views.containsKey(view.name());
    }

    void put(View view)
    {
        views.put(view.name(), view);
    }

    String anyZone()
    {
        return dice.pick(ZONES);
    }

    Settings settings(String zone)
    {
        // On tables this small a full refresh is the cheaper, and would hide any fault in an incremental one
        return new Settings(zone, dice.oneIn(12), Settings.PLAIN.properties())
                .withCatalog("one_node_plans_enabled", String.valueOf(!dice.oneIn(4)))
                .with("distinct_aggregations_strategy", "MARK_DISTINCT")
                .withCatalog("refresh_policy", "INCREMENTAL")
                .withCatalog("query_rewrite_when_stale", "ALWAYS")
                .withCatalog("small_view_rows", dice.pick("0", "5000"));
    }

    void compare(List<String> involved, String subject, Result actual, Query query, Settings settings, String sql)
            throws StatementFailure
    {
        Optional<Difference> difference = oracle.compare(actual, query, settings.zone());
        if (difference.isPresent()) {
            fail(involved, subject + ": " + difference.get().summary(), difference.get().detail(), settings, sql);
        }
    }

    void fail(List<String> involved, String subject, StatementFailure failure, Settings settings, String sql)
            throws StatementFailure
    {
        fail(involved, subject + ": " + failure.summary(), failure.detail(), settings, sql);
    }

    void fail(List<String> involved, String symptom, String detail, Settings settings, String sql)
            throws StatementFailure
    {
        report.fail(seed, symptom, detail, script.replay(involved, settings, sql));
        for (String view : involved) {
            drop(view);
        }
    }

    void drop(String view)
            throws StatementFailure
    {
        views.remove(view);
        script.read(Settings.PLAIN, "DROP MATERIALIZED VIEW IF EXISTS " + view);
    }
}
