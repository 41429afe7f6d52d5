package io.trino.plugin.icebergmv.sandbox.awscheck;

import io.trino.plugin.icebergmv.sandbox.awscheck.Athena.Failed;
import io.trino.plugin.icebergmv.sandbox.awscheck.Athena.NotRun;
import io.trino.plugin.icebergmv.sandbox.awscheck.Athena.Rows;
import io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.Outcome;

import java.util.List;

import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.ATHENA_FORMAT;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.ATHENA_ROWS;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Assumption.ATHENA_TYPES;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.blocked;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.doesNotHold;
import static io.trino.plugin.icebergmv.sandbox.awscheck.Verdict.holds;

final class AthenaChecks
{
    private final Athena athena;
    private final Sales sales;

    AthenaChecks(Athena athena, Sales sales)
    {
        this.athena = athena;
        this.sales = sales;
    }

    void run(Verdicts verdicts, String view)
    {
        // Where Athena reads nothing, its refusals prove nothing
        if (!verdicts.check(ATHENA_ROWS, () -> rowsOfLastRefresh(view))) {
            verdicts.settle(ATHENA_FORMAT, ATHENA_TYPES, blocked("Athena did not read an ordinary view"));
            return;
        }
        verdicts.check(ATHENA_FORMAT, () -> isRefused("format3", 3, "1"));
        verdicts.check(ATHENA_TYPES, () -> {
            Verdict time = isRefused("time", 2, "TIME '01:02:03.000004'");
            return time.outcome() == Outcome.HOLDS ? isRefused("uuid", 2, "UUID '12151fd2-7586-11e9-8f9e-2a86e4085a59'") : time;
        });
    }

    private Verdict rowsOfLastRefresh(String view)
    {
        sales.refresh(view);
        Rows refreshed = new Rows(List.of("shop", "total", "price"), sales.rightRows());
        sales.insert();
        return switch (athena.read(view)) {
            case Rows rows when rows.equals(refreshed) ->
                    holds("it gave that refresh's %s rows, though the table has changed since".formatted(rows.rows().size()));
            case Rows rows -> doesNotHold("it gave %s, not %s".formatted(rows, refreshed));
            case Failed failed -> doesNotHold(failed.error());
            case NotRun notRun -> blocked(notRun.error());
        };
    }

    private Verdict isRefused(String suffix, int formatVersion, String value)
    {
        return switch (athena.read(sales.createView(suffix, formatVersion, "SELECT %s AS x".formatted(value)))) {
            case Rows rows -> doesNotHold("it read the view '%s' as %s, so mv_insights warns for nothing".formatted(suffix, rows.rows()));
            case Failed failed -> holds(failed.error());
            case NotRun notRun -> blocked(notRun.error());
        };
    }
}
