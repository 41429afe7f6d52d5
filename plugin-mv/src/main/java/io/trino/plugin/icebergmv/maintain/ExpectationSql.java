package io.trino.plugin.icebergmv.maintain;

import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.view.Expectation;
import io.trino.spi.connector.SchemaTableName;

import java.util.List;

import static io.trino.spi.StandardErrorCode.CONSTRAINT_VIOLATION;

/**
 * Holds a query that runs in a view's place to the view's expectations, as a refresh would be held.
 */
public final class ExpectationSql
{
    private ExpectationSql() {}

    /**
     * For a query with the view's declared columns.
     */
    public static String enforced(SchemaTableName view, List<Expectation> expectations, String rows)
    {
        StringBuilder failing = new StringBuilder();
        StringBuilder dropping = new StringBuilder();
        for (Expectation expectation : expectations) {
            switch (expectation.action()) {
                case FAIL -> failing.append(" WHEN %s THEN %s".formatted(violation(expectation), failure(view, expectation)));
                case DROP_ROW -> dropping.append(" WHEN %s THEN false".formatted(violation(expectation)));
                case COUNT -> {}
            }
        }
        if (failing.isEmpty() && dropping.isEmpty()) {
            return rows;
        }
        // A plain filter would be pushed into the query, and could fail on a row that a join or another filter leaves out
        return "SELECT \"$rows\".* FROM (\n%s\n) AS \"$rows\" CROSS JOIN UNNEST(ARRAY[CASE%s%s ELSE true END]) AS \"$check\" (kept) WHERE \"$check\".kept"
                .formatted(rows, failing, dropping);
    }

    static String violation(Expectation expectation)
    {
        return "(NOT coalesce(%s, false))".formatted(expectation.condition());
    }

    static String failure(SchemaTableName view, Expectation expectation)
    {
        String message = "Materialized view %s is stale, and a row of its query violates an expectation: %s".formatted(view, expectation.text());
        return "fail(%s, %s)".formatted(CONSTRAINT_VIOLATION.toErrorCode().getCode(), Sql.literal(message));
    }
}
