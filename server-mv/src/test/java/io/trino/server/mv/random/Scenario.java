package io.trino.server.mv.random;

import io.trino.server.mv.random.Script.Settings;

import java.util.List;

/**
 * The life of one schema: rounds of changes to its sources, with its views checked before and after each refresh.
 */
record Scenario(long seed, Server server, Report report)
{
    private static final int VIEWS = 8;

    /**
     * More rounds do not change the earlier ones.
     */
    void run(int rounds)
            throws StatementFailure
    {
        Dice dice = new Dice(seed);
        Script script = new Script(server, "seed_" + seed);
        script.read(Settings.PLAIN, "CREATE SCHEMA " + script.schema());
        Sources sources = new Sources(dice, script, report);
        Trial trial = new Trial(seed, dice, script, report);
        RewriteChecks rewrites = new RewriteChecks(dice, server, script, sources, trial, report);
        RefreshChecks refreshes = new RefreshChecks(dice, script, trial, rewrites, report);
        String homeZone = trial.anyZone();

        for (int round = 0; round < rounds; round++) {
            // The bound ends the run of a product on which every view fails
            for (int attempt = 0; attempt < 10 * VIEWS && trial.views().size() < VIEWS; attempt++) {
                refreshes.create(new ViewQueries(dice, sources).next(), homeZone);
            }
            sources.changeTables();
            sources.changeLogicalView();
            trial.oracle().forgetAnswers();
            if (!dice.oneIn(6)) {
                // The new rows would make a view stale that the other changes have wrongly left fresh
                refreshes.checkFreshViews();
                sources.changeRows();
                trial.oracle().forgetAnswers();
            }

            List<View> valid = refreshes.checkAllBeforeRefresh();
            rewrites.askOf(valid, 3);
            refreshes.refreshAll(valid);
            rewrites.askOf(valid, 1);
        }
        script.read(Settings.PLAIN, "DROP SCHEMA %s CASCADE".formatted(script.schema()));
    }
}
