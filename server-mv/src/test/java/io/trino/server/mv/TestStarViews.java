package io.trino.server.mv;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

import static com.google.common.collect.Iterables.getOnlyElement;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

final class TestStarViews
{
    private static final AtomicInteger SCHEMAS = new AtomicInteger();
    private static final String STAR =
            """
            SELECT f.firm, firm_name, district, night, count(*) AS n, max(minutes) AS longest
            FROM rides r JOIN firms f ON r.firm = f.firm JOIN zones z ON pickup = zone
            GROUP BY 1, 2, 3, 4
            """;
    private static final String FACTS = "SELECT night, count(*) FROM rides GROUP BY 1";
    private static final String BY_DISTRICT = "SELECT district, count(*) FROM rides JOIN zones ON pickup = zone GROUP BY 1";

    @Test
    void testSomeOfTheJoins()
    {
        Fixture star = new Fixture(tables("star_joins"));
        star.view("""
                        SELECT f.firm, continent, p.district AS origin, d.district AS destination, rate, count(*) AS n, avg(minutes) AS mean
                        FROM rides r
                        JOIN firms f ON r.firm = f.firm
                        JOIN countries c ON f.country = c.country
                        LEFT JOIN zones p ON pickup = p.zone
                        JOIN zones d ON dropoff = d.zone
                        JOIN tariffs t ON r.firm = t.firm AND r.night = t.night
                        GROUP BY 1, 2, 3, 4, 5
                        """)
                .answers(
                        "SELECT firm, count(*), avg(minutes) FROM rides GROUP BY 1",
                        "SELECT district, count(*) FROM rides JOIN zones ON dropoff = zone GROUP BY 1",
                        "SELECT district, count(*) FROM rides JOIN zones ON pickup = zone GROUP BY 1",
                        "SELECT district, count(*) FROM zones RIGHT JOIN rides ON dropoff = zone GROUP BY 1",
                        "SELECT continent, count(*) FROM rides LEFT JOIN firms USING (firm) LEFT JOIN countries USING (country) GROUP BY 1",
                        "SELECT rate, count(*) FROM rides r LEFT JOIN tariffs t ON t.night = r.night AND r.firm = t.firm GROUP BY 1")
                .rejects("EXTRA_TABLE", "SELECT continent, count(*) FROM firms JOIN countries USING (country) GROUP BY 1")
                .rejects("MISSING_COLUMN", "SELECT pickup, count(*) FROM rides GROUP BY 1")
                .view("SELECT id, continent FROM rides r LEFT JOIN (firms f JOIN countries c ON f.country = c.country) ON r.firm = f.firm")
                .answers("SELECT id FROM rides WHERE id < 9")
                .view("SELECT night, count(*) AS n FROM rides JOIN firms USING (firm) JOIN zones ON pickup = zone WHERE firm_name <> 'Bolt' GROUP BY 1")
                .answers("SELECT night, count(*) FROM rides JOIN firms USING (firm) WHERE firm_name <> 'Bolt' GROUP BY 1")
                .rejects("EXTRA_TABLE", FACTS)
                .view("SELECT night, firm_name, count(*) AS n FROM rides JOIN firms USING (firm) GROUP BY 1, 2 HAVING firm_name <> 'Bolt'")
                .rejects("EXTRA_TABLE", FACTS)
                .view("SELECT night, count(*) AS n FROM rides r JOIN firms f ON r.firm = f.firm AND minutes > f.firm GROUP BY 1")
                .rejects("EXTRA_TABLE", FACTS)
                .assertAll();
    }

    @Test
    void testNestedLeftJoins()
    {
        Client client = tables("star_nested");
        client.run("INSERT INTO firms VALUES (3, 'Dart', 'xx'), (4, 'Echo', NULL)");
        client.run("INSERT INTO rides SELECT 900 + firm, firm, 1, 1, true, 5 FROM (VALUES 3, 4, 7, NULL) t(firm)");
        String nested = "SELECT %s, count(*) FROM rides r LEFT JOIN (SELECT firm, %s FROM firms LEFT JOIN countries USING (country)%s) USING (firm) GROUP BY 1";
        new Fixture(client)
                .view("""
                        SELECT firm_name, continent, district, count(*) AS n
                        FROM rides LEFT JOIN firms USING (firm) LEFT JOIN zones ON pickup = zone LEFT JOIN countries USING (country)
                        GROUP BY 1, 2, 3""")
                .answers(
                        "SELECT continent, count(*) FROM rides r LEFT JOIN (firms f LEFT JOIN countries c ON f.country = c.country) ON r.firm = f.firm GROUP BY 1",
                        """
                        SELECT firm_name, continent, district, count(*)
                        FROM countries RIGHT JOIN firms USING (country) RIGHT JOIN rides USING (firm) LEFT JOIN zones ON pickup = zone
                        GROUP BY 1, 2, 3""",
                        nested.formatted("coalesce(continent, firm_name)", "continent, firm_name", ""),
                        nested.formatted("asian", "continent = 'Asia' AS asian", ""))
                .rejects(
                        "DIFFERENT_SHAPE",
                        nested.formatted("place", "coalesce(continent, 'none') AS place", ""),
                        nested.formatted("continent", "continent", " WHERE continent IS NULL"),
                        nested.formatted("continent", "continent", " WHERE firm_name <> 'Bolt'"))
                .view("SELECT country, count(*) AS n FROM rides r LEFT JOIN firms f ON r.firm = f.firm AND firm_name <> 'Bolt' GROUP BY 1")
                .answers(nested.formatted("continent", "continent", " WHERE firm_name <> 'Bolt'"))
                .assertAll();
    }

    @Test
    void testNestedLeftJoinStaysOuter()
    {
        Client client = tables("star_stays_outer").with("query_rewrite_when_stale", "ALWAYS");
        String query = "SELECT night, count(*) FROM rides JOIN firms USING (firm) LEFT JOIN countries USING (country) GROUP BY 1";
        String view = "SELECT %s, count(*) AS n FROM rides r LEFT JOIN (firms f LEFT JOIN countries USING (country)) ON r.firm = f.firm GROUP BY %1$s";
        client.createView("mv", view.formatted("night"));
        client.assertRejected("OUTER_JOIN", query);

        client.createView("mv", view.formatted("night, f.firm"));
        client.run("INSERT INTO firms VALUES (3, 'Dart', 'xx')");
        client.run("INSERT INTO rides VALUES (900, 7, 1, 1, true, 5), (901, 3, 1, 1, true, 5)");
        client.assertUsedAs("WITH_CHANGES", query);
    }

    @Test
    void testKeyOfTheOtherSideOfALeftJoin()
    {
        Client client = tables("star_other_keys").with("query_rewrite_when_stale", "ALWAYS");
        String byKeys = "SELECT %s, count(*) AS n FROM rides r %s JOIN firms f ON r.firm = f.firm LEFT JOIN zones ON pickup = zone GROUP BY 1, 2";
        String byDimensions = byKeys.formatted("f.firm, zone", "LEFT");
        String byFacts = byKeys.formatted("r.firm, pickup", "LEFT");
        new Fixture(client)
                .view(byFacts)
                .answers(byDimensions)
                .view(byKeys.formatted("r.firm, pickup", ""))
                .answers(byDimensions)
                .view(byKeys.formatted("f.firm, zone", ""))
                .answers(byFacts)
                .view(byDimensions)
                .answers(byFacts, "SELECT firm, count(*) FROM rides WHERE pickup > 1 GROUP BY 1")
                .assertAll();

        client.run("INSERT INTO rides VALUES (900, 7, 1, 1, true, 5)");
        client.assertRejected("STALE", byFacts);
        client.assertRejected("STALE", "SELECT firm, count(*) FROM rides GROUP BY 1");
        client.run("REFRESH MATERIALIZED VIEW mv");
        assertThat(getOnlyElement(client.assertRejected("OUTER_JOIN", byFacts).verdicts()).reason()).contains("1 row found no match. Store both keys");
        client.assertUsedAs("FRESH", "SELECT pickup, count(*) FROM rides GROUP BY 1");
    }

    @Test
    void testHiddenFiltersAndKeysProveNothing()
    {
        String counts = "SELECT night, count(*) AS n FROM %s GROUP BY 1";
        String flagged = " LEFT JOIN (SELECT zone, true AS flagged FROM zones WHERE zone = 0) ON pickup = zone WHERE flagged IS NULL OR r.firm > 0";
        Client client = tables("star_hidden");
        client.run("CREATE TABLE branches AS SELECT firm, nullif(firm, 0) AS branch FROM firms");
        client.run("CREATE TABLE trips AS SELECT night, firm, nullif(firm, 0) AS branch FROM rides");
        new Fixture(client)
                .view("SELECT night, zone, count(*) AS n FROM rides JOIN firms USING (firm) LEFT JOIN zones ON pickup = zone AND country = 'de' GROUP BY 1, 2")
                .rejects("EXTRA_TABLE", counts.formatted("rides JOIN zones ON pickup = zone"))
                .view("SELECT r.firm AS own, f.firm, count(*) AS n FROM rides r JOIN firms f ON r.firm = f.firm GROUP BY 1, 2 HAVING r.firm > 0")
                .rejects("EXTRA_TABLE", "SELECT count(*) FROM rides")
                .view(counts.formatted("trips t JOIN branches b ON (t.firm, t.branch) = (b.firm, b.branch)"))
                .rejects("EXTRA_TABLE", counts.formatted("trips"))
                .view(counts.formatted("rides r JOIN (SELECT firm FROM firms WHERE firm > 0) f ON r.firm = f.firm" + flagged))
                .rejects("EXTRA_TABLE", counts.formatted("rides r" + flagged))
                .assertAll();
    }

    @Test
    void testNewRowWithoutAMatchKeepsTheKeysApart()
    {
        Client client = tables("star_both_keys").with("query_rewrite_when_stale", "ALWAYS");
        String join = "FROM rides r %s JOIN firms f ON r.firm = f.firm";
        String byKey = "SELECT %s, count(*) " + join.formatted("LEFT") + " GROUP BY 1";
        for (String keys : List.of("r.firm AS own, f.firm", "f.firm, r.firm AS own")) {
            client.createView("mv", "SELECT %s, count(*) AS n %s GROUP BY 1, 2".formatted(keys, join.formatted("")));
            List<String> queries = List.of(byKey.formatted("f.firm"), byKey.formatted("r.firm"));
            queries.forEach(query -> client.assertUsedAs("FRESH", query));
            client.run("INSERT INTO rides VALUES (900, 7, 1, 1, true, 5)");
            queries.forEach(query -> client.assertRejected("STALE", query));
            client.assertUsedAs("WITH_CHANGES", "SELECT firm, count(*) FROM rides GROUP BY 1");
            client.run("DROP MATERIALIZED VIEW mv");
            client.run("DELETE FROM rides WHERE id = 900");
        }

        client.createView("mv", "SELECT f.firm, count(*) AS n FROM rides r JOIN firms f ON CAST(r.firm AS integer) = CAST(f.firm AS integer) GROUP BY 1");
        client.assertUsedAs("FRESH", "SELECT firm, count(*) FROM rides GROUP BY 1");
        client.run("INSERT INTO rides VALUES (900, 7, 1, 1, true, 5)");
        client.assertRejected("STALE", "SELECT firm, count(*) FROM rides GROUP BY 1");
    }

    @Test
    void testFilterOnAKeyReachesWhatItIsJoinedTo()
    {
        String counts = "SELECT night, count(*) AS n FROM %s GROUP BY 1";
        String snowflake = "rides r LEFT JOIN (firms f JOIN countries c ON f.country = c.country) ON r.firm = f.firm WHERE %s.country <> 'jp'";
        String listed = "SELECT %s, count(*) AS n FROM rides r JOIN firms f ON r.firm = f.firm JOIN (SELECT DISTINCT firm FROM tariffs) t ON t.firm = %s";
        String withoutFirms = "SELECT count(*) FROM rides r JOIN (SELECT DISTINCT firm FROM tariffs) t ON t.firm = r.firm";
        Client client = tables("star_reach");
        List<String> views = List.of(
                "SELECT night, c.country, count(*) AS n FROM %s GROUP BY 1, 2".formatted(snowflake.formatted("f")),
                "SELECT night, f.country, count(*) AS n FROM %s GROUP BY 1, 2".formatted(snowflake.formatted("c")),
                counts.formatted("rides r JOIN firms f ON r.firm = f.firm WHERE r.firm > 0"),
                listed.formatted("t.firm AS listed, f.firm", "r.firm") + " GROUP BY 1, 2 HAVING t.firm > 0",
                listed.formatted("f.firm, t.firm AS listed", "r.firm") + " GROUP BY 1, 2 HAVING t.firm > 0");
        for (String view : views) {
            client.createView("mv", view);
            for (String query : List.of(FACTS, counts.formatted("rides JOIN firms USING (firm)"), withoutFirms)) {
                client.ask(query).assertSameAs(client.runOnBaseTables(query), query + " from " + view);
            }
            client.run("DROP MATERIALIZED VIEW mv");
        }
    }

    @Test
    void testLeftJoinOnTwoTablesHasNoTotals()
    {
        Client client = tables("star_two_parents");
        client.run("CREATE TABLE chosen AS SELECT CAST('de' AS varchar) AS country");
        client.createView("mv", """
                SELECT f.firm, count(*) AS n FROM rides r CROSS JOIN chosen c LEFT JOIN firms f ON r.firm = f.firm AND f.country = c.country GROUP BY 1""");
        client.assertRejected("EXTRA_TABLE", "SELECT f.firm, count(*) FROM rides r JOIN firms f ON r.firm = f.firm GROUP BY 1");
    }

    @Test
    void testKeyThatReplacesAPaddedNull()
    {
        Client client = tables("star_padded_key");
        client.run("INSERT INTO firms VALUES (3, 'Dart', 'xx'), (4, 'Echo', 'yy')");
        client.run("DELETE FROM firms WHERE firm = 1");
        client.run("CREATE TABLE trips AS SELECT * FROM (VALUES (true, 'de'), (true, 'none')) t(night, country)");
        client.createView("mv", """
                SELECT night, count(*) AS n
                FROM trips t LEFT JOIN (firms f LEFT JOIN countries c ON f.country = c.country) ON t.country = coalesce(c.country, 'none')
                GROUP BY 1""");
        client.assertRejected("EXTRA_TABLE", "SELECT night, count(*) FROM trips GROUP BY 1");
    }

    @ParameterizedTest
    @MethodSource
    void testNewRowsThatNoVariantCounts(String view, String query)
    {
        Client client = tables("star_variant_" + SCHEMAS.incrementAndGet()).with("query_rewrite_when_stale", "ALWAYS");
        client.run("CREATE TABLE loops AS SELECT pickup, pickup AS dropoff, CAST(firm AS bigint) AS firm FROM rides");
        client.createView("mv", view);
        client.assertUsedAs("FRESH", query);
        client.run("INSERT INTO firms VALUES (3, 'Dart', 'xx')");
        client.run("INSERT INTO rides VALUES (900, 7, 1, 1, true, 5), (901, 3, 1, 1, true, 5)");
        client.run("INSERT INTO loops VALUES (1, 2, 7)");
        client.assertRejected("STALE", query);
    }

    private static Stream<Arguments> testNewRowsThatNoVariantCounts()
    {
        String loops = " count(*) AS n FROM loops JOIN zones ON pickup = zone AND dropoff = zone GROUP BY ";
        return Stream.of(
                arguments(
                        "SELECT continent, count(*) AS n FROM rides LEFT JOIN firms USING (firm) JOIN countries USING (country) GROUP BY 1",
                        "SELECT count(*) FROM rides JOIN firms USING (firm)"),
                arguments(
                        "SELECT CAST(f.firm AS bigint) AS firm, count(*) AS n FROM loops l JOIN firms f ON l.firm = f.firm GROUP BY l.firm, 1",
                        "SELECT firm, count(*) FROM loops GROUP BY 1"),
                arguments("SELECT pickup, dropoff," + loops + "1, 2", "SELECT dropoff, count(*) FROM loops GROUP BY 1"),
                arguments("SELECT zone," + loops + "1", "SELECT pickup, count(*) FROM loops GROUP BY 1"),
                arguments(
                        "SELECT coalesce(f.firm, r.firm) AS firm, count(*) AS n FROM firms f JOIN rides r ON f.firm = r.firm GROUP BY 1",
                        "SELECT f.firm, count(*) FROM rides r LEFT JOIN firms f ON f.firm = r.firm GROUP BY 1"));
    }

    @Test
    void testDroppedAndRepeatedRowsDoNotCancel()
    {
        Client client = tables("star_cancel");
        client.createView("mv", "WITH (refresh_policy = 'FULL')", STAR);
        client.run("UPDATE firms SET firm = 2 WHERE firm = 0");
        client.assertUsedAs("FRESH", FACTS);
        assertThat(client.run("REFRESH MATERIALIZED VIEW mv").getUpdateCount()).hasValue(client.run("SELECT * FROM mv").getRowCount());
        assertThat(reason(client, FACTS)).isEqualTo("The view joins star_cancel.rides (firm) to star_cancel.firms (firm), and the query does not. " +
                "At the last refresh, 20 rows found no match, and 20 rows found more than one match");
        assertThat(reason(client.as("no_firms"), FACTS)).doesNotContain("20");
        client.assertUsedAs("FRESH", "SELECT firm_name, count(*) FROM rides JOIN firms USING (firm) GROUP BY 1");
        client.assertRejected("OUTER_JOIN", "SELECT firm_name, count(*) FROM rides LEFT JOIN firms USING (firm) GROUP BY 1");

        client.run("UPDATE firms SET firm = 0 WHERE firm_name = 'Arrow'");
        client.run("REFRESH MATERIALIZED VIEW mv");
        client.as("no_firms").assertUsedAs("FRESH", FACTS);
    }

    @Test
    void testLargeTablesAreCountedFromTheChange()
    {
        Client client = tables("star_large").with("small_view_rows", "0");
        client.createView("mv", "WITH (refresh_policy = 'INCREMENTAL_STRICT')", STAR);
        client.assertUsedAs("FRESH", FACTS);

        refreshAfter(client, "INSERT INTO rides VALUES (900, 7, 1, 1, true, 5), (901, 1, 1, 1, true, 5)");
        assertThat(reason(client, BY_DISTRICT))
                .endsWith("1 row found no match in one of the view's inner joins. The next refresh counts this join's rows");
        client.run("REFRESH MATERIALIZED VIEW mv");
        assertThat(reason(client, BY_DISTRICT)).contains("firms").endsWith("At the last refresh, 1 row found no match");

        refreshAfter(client, "INSERT INTO firms VALUES (7, 'Dart', 'de'), (7, 'Dash', 'de')");
        assertThat(reason(client, BY_DISTRICT)).endsWith("At the last refresh, 1 row found more than one match");
        refreshAfter(client, "DELETE FROM rides WHERE id = 900");
        client.assertUsedAs("FRESH", FACTS);

        refreshAfter(client, "INSERT INTO zones VALUES (1, 'twin')");
        assertThat(reason(client, FACTS)).contains("1 key of zones occurred more than once");
    }

    @Test
    void testStaleViewCountsEachNewRowOnce()
    {
        Client client = tables("star_stale").with("query_rewrite_when_stale", "ALWAYS");
        // Stored distinct values are read only if they are far fewer than the rows
        client.run("INSERT INTO rides SELECT rides.* FROM rides, UNNEST(sequence(1, 19))");
        client.createView("mv", STAR.replace("AS longest", "AS longest, count(DISTINCT minutes) AS lengths"));
        client.run("INSERT INTO rides VALUES (900, 7, 1, 1, true, 50), (901, 1, NULL, 1, true, 5)");
        client.run("DELETE FROM rides WHERE minutes = 6");
        client.run("UPDATE firms SET firm = 2 WHERE firm = 0");
        client.assertUsedAs("WITH_CHANGES", "SELECT firm, count(*), max(minutes), count(DISTINCT minutes) FROM rides GROUP BY 1");
        client.assertUsedAs("WITH_CHANGES", "SELECT firm_name, count(*) FROM rides LEFT JOIN firms USING (firm) GROUP BY 1");
    }

    @Test
    void testViewWithoutProof()
    {
        Client client = tables("star_unproved");
        client.createView("mv", "WITH (query_rewrite = false)", STAR);
        client.run("ALTER MATERIALIZED VIEW mv SET PROPERTIES query_rewrite = true");
        assertThat(reason(client, BY_DISTRICT)).startsWith("The view reads star_unproved.firms, which the query does not");
        client.run("REFRESH MATERIALIZED VIEW mv");
        client.assertUsedAs("FRESH", BY_DISTRICT);
    }

    @Test
    void testFullJoinContainsLeftJoins()
    {
        String sales = "(SELECT * FROM sales WHERE qty > 1) s";
        new Fixture("star_full_joins")
                .view("SELECT s.id, qty, shop, h.id AS shop_id, region FROM %s FULL JOIN shops h ON shop = h.id".formatted(sales))
                .answers(
                        "SELECT s.id, region FROM %s LEFT JOIN shops h ON shop = h.id".formatted(sales),
                        "SELECT region, count(*) FROM sales LEFT JOIN shops h ON shop = h.id WHERE qty > 2 GROUP BY 1",
                        "SELECT s.id, region FROM shops h LEFT JOIN %s ON shop = h.id".formatted(sales),
                        "SELECT s.id, region FROM %s FULL JOIN shops h ON shop = h.id WHERE region = 'north'".formatted(sales))
                .view("SELECT s.id, region FROM %s FULL JOIN shops h ON shop = h.id".formatted(sales))
                .rejects("OUTER_JOIN", "SELECT s.id, region FROM %s LEFT JOIN shops h ON shop = h.id".formatted(sales))
                .view("SELECT kind, label, count(qty) AS n, sum(price) AS total FROM %s FULL JOIN kinds USING (kind) GROUP BY 1, 2".formatted(sales))
                .answers("SELECT kind, label, sum(price) FROM %s LEFT JOIN kinds USING (kind) GROUP BY 1, 2".formatted(sales))
                .view("SELECT qty, region FROM sales LEFT JOIN shops h ON shop = h.id")
                .answers("SELECT qty, region FROM sales FULL JOIN shops h ON shop = h.id WHERE qty > 1")
                .assertAll();
    }

    private static Client tables(String schema)
    {
        Client client = Client.inNewSchema(schema).inOneTask();
        StarSchema.createTables(client);
        return client;
    }

    private static void refreshAfter(Client client, String change)
    {
        client.run(change);
        client.run("REFRESH MATERIALIZED VIEW mv");
    }

    private static String reason(Client client, String query)
    {
        return getOnlyElement(client.assertRejected("EXTRA_TABLE", query).verdicts()).reason();
    }
}
