package io.trino.server.mv.random;

import io.trino.server.mv.choice.Verdicts.Verdict;
import io.trino.server.mv.random.Script.Settings;

import java.util.List;
import java.util.Optional;

import static io.trino.server.mv.random.Report.NOT_REWRITTEN;
import static io.trino.server.mv.random.Report.REWRITES;

/**
 * Asks queries that views might answer, and compares the answers of those that were rewritten.
 */
record RewriteChecks(Dice dice, Server server, Script script, Sources sources, Trial trial, Report report)
{
    void askOf(List<View> candidates, int oneInEvery)
            throws StatementFailure
    {
        for (View view : candidates) {
            if (trial.has(view) && dice.oneIn(oneInEvery)) {
                ask(view, new DerivedQueries(dice, sources).from(view.query()));
            }
        }
    }

    private void ask(View view, Query query)
            throws StatementFailure
    {
        Settings settings = trial.settings(dice.oneIn(5) ? trial.anyZone() : view.zone()).withCatalog("query_rewrite", "true");
        String sql = dice.oneIn(2) ? query.sql() : query.sqlWithOtherLambdaArguments();
        Result actual;
        try {
            actual = script.read(settings, sql);
        }
        catch (StatementFailure e) {
            if (succeedsPlainly(query, settings)) {
                List<String> used = namesOfUsed(server.verdicts(e.queryId()));
                trial.fail(used.isEmpty() ? List.of(view.name()) : used, "rewritten query fails", e, settings, sql);
            }
            else {
                report.note(sql, e);
            }
            return;
        }
        List<Verdict> verdicts = server.verdicts(actual.queryId());
        for (View candidate : trial.views()) {
            // Matching may well fail on a view whose own query no longer runs
            Optional<Verdict> error = verdicts.stream().filter(verdict -> verdict.code().equals("ERROR") && name(verdict).equals(candidate.name())).findFirst();
            if (error.isPresent() && succeedsPlainly(candidate.query(), settings)) {
                trial.fail(List.of(candidate.name()), "matching fails", error.get().reason(), settings, sql);
            }
        }
        Optional<Verdict> used = verdicts.stream().filter(Verdict::used).findFirst();
        if (used.isEmpty()) {
            report.count(
                    NOT_REWRITTEN,
                    verdicts.stream().filter(verdict -> name(verdict).equals(view.name())).map(Verdict::code).findFirst().orElse("no candidate"));
        }
        else if (succeedsPlainly(query, settings)) {
            report.count(REWRITES, used.get().code());
            Result expected = trial.oracle().answer(query, settings.zone());
            if (actual.hasColumnsOf(expected)) {
                trial.compare(namesOfUsed(verdicts), "rewrite " + used.get().code(), actual, query, settings, sql);
            }
            else {
                trial.fail(namesOfUsed(verdicts), "rewrite: other columns", actual.types() + " for " + expected.types(), settings, sql);
            }
        }
    }

    private boolean succeedsPlainly(Query query, Settings settings)
    {
        try {
            trial.oracle().answer(query, settings.zone());
            return true;
        }
        catch (StatementFailure _) {
            report.count("not compared", "the plain query fails");
            return false;
        }
    }

    private static List<String> namesOfUsed(List<Verdict> verdicts)
    {
        return verdicts.stream().filter(Verdict::used).map(RewriteChecks::name).toList();
    }

    private static String name(Verdict verdict)
    {
        return verdict.view().getSchemaTableName().getTableName();
    }
}
