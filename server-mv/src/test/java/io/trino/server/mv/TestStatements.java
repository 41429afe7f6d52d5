package io.trino.server.mv;

import io.trino.server.mv.Client.Answer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

/**
 * Where in a statement, and for whom, one view is used.
 */
@TestInstance(PER_CLASS)
@Tag("quick")
final class TestStatements
{
    private static final String TOTAL = "SELECT sum(qty) FROM sales";

    private Client admin;

    @BeforeAll
    void createView()
    {
        admin = Client.inNewSchema("statements");
        Shop.createTables(admin);
        admin.createView("mv", "SELECT shop, kind, sum(qty) AS total FROM sales GROUP BY 1, 2");
    }

    @Test
    void testAnyPartOfAQuery()
    {
        admin.run("CREATE VIEW by_kind AS SELECT kind, sum(qty) AS total FROM sales GROUP BY 1");
        admin.assertUses("SELECT * FROM by_kind WHERE kind = 'a'", "mv");
        admin.assertUses("WITH t AS (%s) SELECT * FROM t UNION ALL SELECT * FROM t UNION ALL SELECT max(price) FROM sales".formatted(TOTAL), "mv");
        admin.assertUses("SELECT id FROM shops WHERE size > (%s)".formatted(TOTAL), "mv");
        admin.assertUses("EXECUTE IMMEDIATE '%s WHERE shop = ?' USING 2".formatted(TOTAL), "mv");
        admin.assertUses("SELECT n_name, sum(qty) FROM sales JOIN tpch.tiny.nation ON shop = n_nationkey GROUP BY 1", "mv");
    }

    @Test
    void testWrites()
    {
        assertThat(admin.ask("CREATE TABLE totals AS SELECT shop, sum(qty) AS total FROM sales GROUP BY 1").viewsUsed()).containsExactly("mv");
        assertThat(admin.ask("INSERT INTO totals SELECT 0, sum(qty) FROM sales").viewsUsed()).containsExactly("mv");
        assertThat(admin.ask("DELETE FROM totals WHERE total < (SELECT sum(qty) FROM sales WHERE shop = 2)").viewsUsed()).containsExactly("mv");
        assertThat(Answer.rows(admin.run("SELECT * FROM totals ORDER BY 1"))).containsExactly("[0, 19]", "[2, 8]");
    }

    @Test
    void testStatementsThatNeedTheTableItself()
    {
        admin.createView("copy", "SELECT * FROM kinds");
        admin.assertUses("SELECT * FROM kinds", "copy");
        admin.run("CREATE MATERIALIZED VIEW second_copy AS SELECT * FROM kinds");
        for (String statement : new String[] {
                "REFRESH MATERIALIZED VIEW second_copy", "SHOW STATS FOR kinds", "ANALYZE kinds",
                "ALTER TABLE kinds EXECUTE optimize", "UPDATE kinds SET rate = 0"}) {
            assertThat(admin.ask(statement).verdicts()).as(statement).isEmpty();
        }
    }

    @Test
    void testChanceIsLeftAlone()
    {
        admin.assertRejected("NON_DETERMINISTIC", TOTAL + " WHERE shop < random() + 100");
        admin.assertRejected("SAMPLED", TOTAL + " TABLESAMPLE BERNOULLI (100)");
    }

    @Test
    void testAccessRules()
    {
        assertThat(admin.as("row_filtered").assertUses(TOTAL, "mv").result().getOnlyValue()).isEqualTo(5L);
        assertThat(admin.as("masked").assertRejected("MISSING_AGGREGATE", TOTAL).result().getOnlyValue()).isEqualTo(5L);
        assertThat(admin.as("no_view").assertUses(TOTAL, "mv").result().getOnlyValue()).isEqualTo(19L);
        assertThat(admin.as("view_filtered").assertUses(TOTAL, "mv").result().getOnlyValue()).isEqualTo(19L);
        assertThatThrownBy(() -> admin.as("no_table").run(TOTAL)).hasMessageContaining("Access Denied");
    }

    @Test
    void testWhoSeesVerdicts()
    {
        String verdict = "SELECT view_name, outcome, reason_code FROM system.runtime.mv_rewrites WHERE query_id = '%s'";
        String ofAnalyst = verdict.formatted(admin.as("analyst").ask(TOTAL).queryId());
        assertThat(Answer.rows(admin.as("analyst").run(ofAnalyst))).containsExactly("[mv, USED, FRESH]");
        assertThat(Answer.rows(admin.run(ofAnalyst))).containsExactly("[mv, USED, FRESH]");
        assertThat(admin.as("other").run(ofAnalyst)).isEmpty();

        Client noView = admin.as("no_view");
        assertThat(noView.run(verdict.formatted(noView.ask(TOTAL).queryId()))).isEmpty();
        assertThat(noView.run("SELECT * FROM system.runtime.mv_usage WHERE view_name = 'mv'")).isEmpty();
    }

    @Test
    void testReasonNamesTheColumnAndNoLiteral()
    {
        assertThat(admin.assertRejected("MISSING_COLUMN", TOTAL + " WHERE price = 12345").verdicts().getFirst().reason())
                .contains("price")
                .doesNotContain("12345");
    }

    @Test
    void testUsageFollowsTheViewAndLeavesOutExplain()
    {
        admin.createView("by_region", "SELECT region, count(*) AS n FROM shops GROUP BY 1");
        assertThat((String) admin.run("EXPLAIN SELECT count(*) FROM shops").getOnlyValue()).contains("statements.by_region").doesNotContain("statements.shops");
        admin.run("SELECT count(*) FROM shops");
        admin.run("SELECT max(size) FROM shops");
        String usage = "SELECT view_name, considered_count, used_count FROM system.runtime.mv_usage " +
                "WHERE schema_name = 'statements' AND view_name LIKE '%region'";
        assertThat(Answer.rows(admin.run(usage))).containsExactly("[by_region, 2, 1]");

        admin.run("ALTER MATERIALIZED VIEW by_region RENAME TO per_region");
        assertThat(Answer.rows(admin.run(usage))).containsExactly("[per_region, 2, 1]");
        admin.run("DROP MATERIALIZED VIEW per_region");
        admin.run("CREATE MATERIALIZED VIEW by_region AS SELECT 1 AS n");
        assertThat(Answer.rows(admin.run(usage))).containsExactly("[by_region, 0, 0]");
    }
}
