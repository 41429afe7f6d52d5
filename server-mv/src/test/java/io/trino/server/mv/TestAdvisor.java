package io.trino.server.mv;

import com.google.common.collect.Iterables;
import com.google.inject.Key;
import io.trino.server.mv.Trips.Advised;
import io.trino.server.mv.advisor.AdviceRequest;
import io.trino.server.mv.advisor.Advisor;
import io.trino.server.mv.advisor.OwnQueries;
import io.trino.spi.Page;
import io.trino.spi.security.Identity;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

import java.lang.ref.WeakReference;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Stream;

import static com.google.common.collect.Iterables.getOnlyElement;
import static io.trino.server.mv.Trips.advice;
import static io.trino.server.mv.Trips.assertAnswered;
import static io.trino.server.mv.Trips.column;
import static io.trino.server.mv.Trips.omissions;
import static io.trino.server.mv.Trips.withViews;
import static io.trino.testing.assertions.Assert.assertEventually;
import static java.util.Collections.nCopies;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

@TestInstance(PER_CLASS)
final class TestAdvisor
{
    private final Trips trips = new Trips("advice");

    @Test
    void testFewViewsAnswerNewLiterals()
    {
        Client user = trips.as("dashboards");
        List<String> templates = List.of(
                "SELECT tier, sum(fare * (1 - discount)) FROM trips WHERE started >= TIMESTAMP '2025-01-1%s 00:00:00' GROUP BY 1",
                "SELECT date_trunc('month', CAST(started AS timestamp)), avg(fare) FROM trips JOIN zones USING (zone) WHERE riders > %s GROUP BY 1",
                "SELECT district, count(*), approx_distinct(driver) FROM trips JOIN zones USING (zone) WHERE firm <> %s GROUP BY 1",
                "SELECT firm, sum(CASE WHEN riders = %s THEN fare ELSE 0 END), count(DISTINCT tier) FROM trips GROUP BY 1");
        templates.forEach(template -> Stream.of(1, 2).forEach(literal -> user.run(template.formatted(literal))));

        List<Advised> views = advice(user);
        assertThat(omissions(user)).isEmpty();
        assertThat(views).hasSizeBetween(1, 3).anyMatch(view -> view.query().contains("zones") && view.queryCount() > 2);
        assertThat(views.stream().mapToLong(Advised::queryCount).sum()).isEqualTo(8);
        withViews(user, views, () -> {
            templates.forEach(template -> assertAnswered(user, template.formatted(3)));
            for (Advised view : views) {
                assertThat(user.run("SELECT count(*) FROM " + view.name()).getOnlyValue()).isEqualTo(view.estimatedRows());
                assertThat(user.run("SELECT incremental FROM TABLE(system.explain_mv('%s'))".formatted(view.query().replace("'", "''"))).getOnlyValue())
                        .isEqualTo(true);
            }
            assertThat(advice(user)).isEmpty();
        });
        assertThat(advice(user)).as("after the views were dropped").isNotEmpty();
    }

    @Test
    void testWhatIsLeftOut()
    {
        Client user = trips.as("omitted");
        Map<String, String> twice = Map.of(
                "SELECT fare FROM trips WHERE id = %s", "NOT_AGGREGATED",
                "SELECT sum(fare) FROM trips WHERE id = %s", "POINT_LOOKUP",
                "SELECT id, max(fare) FROM trips WHERE firm = %s GROUP BY 1 LIMIT 1", "TOO_LARGE",
                "SELECT tier, max_by(id, fare) FROM trips WHERE firm = %s GROUP BY 1", "UNSUPPORTED",
                "SELECT count(*) FROM trips WHERE random() < %s", "UNSUPPORTED");
        twice.keySet().forEach(template -> Stream.of(1, 2).forEach(literal -> user.run(template.formatted(literal))));
        user.run("SELECT riders, count(*) FROM trips GROUP BY 1");

        assertThat(column(user, "SELECT reason_code FROM system.runtime.mv_unadvised"))
                .containsExactlyInAnyOrderElementsOf(Iterables.concat(twice.values(), List.of("ONE_OFF")));
        assertThat(omissions(user)).anyMatch(omission -> omission.endsWith("It needs trips.id, which has about 12000 values"));
    }

    // The product of their distinct counts is four times the table's rows
    @Test
    void testCorrelatedKeysAreSizedOnTheData()
    {
        Client user = trips.as("correlated");
        Stream.of(1, 2).forEach(literal -> user.run("SELECT booked, driver, count(*) FROM trips WHERE zone = %s GROUP BY 1, 2".formatted(literal)));
        assertThat(advice(user)).singleElement().extracting(Advised::estimatedRows).isEqualTo(120L);
    }

    @Test
    void testLargeTableIsSampled()
    {
        Client user = trips.as("sampled");
        user.run("CREATE TABLE large AS SELECT sequential_number % 50000 AS item, sequential_number % 4 AS color FROM TABLE(sequence(1, 400000))");
        Stream.of(1, 2).forEach(literal -> user.run("SELECT item, count(*) FROM large WHERE color <> %s GROUP BY 1 LIMIT 1".formatted(literal)));
        // The sample meets about 45,000 of the groups
        assertThat(getOnlyElement(advice(user)).estimatedRows()).isBetween(47_500L, 53_000L);
    }

    @Test
    void testJoinThatDropsRowsIsNotShared()
    {
        Client user = trips.as("dropping");
        List<String> templates = List.of(
                "SELECT name, count(*) FROM trips JOIN firms USING (firm) WHERE riders = %s GROUP BY 1",
                "SELECT count(*) FROM trips WHERE riders = %s");
        templates.forEach(template -> Stream.of(1, 2).forEach(literal -> user.run(template.formatted(literal))));
        assertThat(advice(user)).hasSize(2);
    }

    @Test
    void testBinsComputedTimesAndScaledAverages()
    {
        Client user = trips.as("computed");
        trips.client().run("""
                CREATE TABLE clicks AS
                SELECT CAST(to_unixtime(started) AS bigint) AS epoch, fare, firm AS "Фирма", CAST(id AS varchar) AS note FROM trips""");
        List<String> templates = List.of(
                "SELECT date(from_unixtime(epoch)), count(*) FROM clicks WHERE from_unixtime(epoch) >= TIMESTAMP '2025-01-1%s 00:00:00' GROUP BY 1",
                "SELECT date_trunc('day', from_unixtime(epoch, 'Europe/Berlin')), count(*) FROM clicks WHERE \"Фирма\" < %s.5 GROUP BY 1",
                "SELECT floor(fare / 12.5) * 12.5, count(*) FROM clicks WHERE \"Фирма\" <> %s GROUP BY 1",
                "SELECT width_bucket(fare, 0, 200, 8), avg(fare * 1.1%s) FROM clicks WHERE note <> '' AND fare <> 0 GROUP BY 1");
        templates.forEach(template -> Stream.of(1, 2).forEach(literal -> user.run(template.formatted(literal))));

        assertThat(omissions(user)).isEmpty();
        List<Advised> views = advice(user);
        assertThat(views).anyMatch(view -> view.query().contains("AS \"фирма\"")).allMatch(view -> view.name().matches("\\w+"));
        withViews(user, views, () -> templates.forEach(template -> assertAnswered(user, template.formatted(3))));
    }

    @Test
    void testTablesThatTheQueryJoinsToAView()
    {
        Client user = trips.as("outer");
        List<String> templates = List.of(
                "SELECT district, count(t.id), sum(fare) FROM zones z LEFT JOIN trips t ON t.zone = z.zone AND riders > %s GROUP BY 1",
                "SELECT district, count(*) FROM trips t LEFT JOIN (SELECT * FROM zones WHERE zone > %s) z ON t.zone = z.zone GROUP BY 1",
                "SELECT district, sum(fare) FROM trips t JOIN zones z ON t.zone = z.zone WHERE riders = %s GROUP BY 1");
        templates.forEach(template -> Stream.of(1, 2).forEach(literal -> user.run(template.formatted(literal))));
        withViews(user, advice(user), () -> templates.forEach(template -> assertAnswered(user, template.formatted(3))));
    }

    @Test
    void testOneSampleServesAllDimensionsAndOutlastsOtherUsers()
    {
        Client user = trips.as("surveyed");
        Client other = trips.as("surveyed_too");
        user.run("CREATE TABLE surveyed AS SELECT firm, zone, tier, riders, driver FROM trips");
        List<String> queries = List.of(
                "SELECT name, count(*) FROM surveyed JOIN firms USING (firm) GROUP BY 1",
                "SELECT district, count(*) FROM surveyed JOIN zones USING (zone) GROUP BY 1",
                "SELECT tier, count(*) FROM surveyed GROUP BY 1");
        Stream.of(1, 2).forEach(_ -> {
            queries.forEach(user::run);
            other.run("SELECT driver, count(*) FROM surveyed JOIN firms USING (firm) LEFT JOIN zones USING (zone) GROUP BY 1");
        });

        // The inner join drops the trips of the third firm, which would be a third group
        assertThat(advice(user)).extracting(Advised::estimatedRows).containsExactlyInAnyOrder(2L, 12L);
        assertThat(advice(other)).hasSize(1);
        assertThat(advice(user)).hasSize(2);
        assertThat(column(user, "SELECT query FROM system.runtime.queries WHERE source = 'iceberg_mv advisor' AND query LIKE '%LIMIT%'")).hasSize(1);
    }

    @Test
    void testValueThatFailsSpoilsOnlyItsOwnShape()
    {
        Client user = trips.as("failing");
        List<String> templates = List.of(
                "SELECT 100 / riders, count(*) FROM trips WHERE riders > %s GROUP BY 1",
                "SELECT max(driver / riders), count(*) FROM trips WHERE riders > 0 AND firm = %s GROUP BY zone / riders",
                "SELECT lower(tier), count(*) FROM trips WHERE firm = %s GROUP BY 1");
        templates.forEach(template -> Stream.of(1, 2).forEach(literal -> user.run(template.formatted(literal))));
        assertThat(omissions(user)).singleElement().asString().startsWith("NOT_MEASURED").contains("Division by zero");
        assertThat(advice(user).stream().mapToLong(Advised::queryCount).sum()).isEqualTo(4);
    }

    @Test
    void testAggregateThatFailsWithoutItsGuardSpoilsOnlyItsOwnShape()
    {
        Client user = trips.as("guarded");
        trips.client().run("CREATE TABLE guarded AS SELECT firm, driver, riders, tier, IF(tier = 'gold', '1', tier) AS note FROM trips");
        List<String> failing = List.of(
                "SELECT firm, sum(driver / riders) FROM guarded WHERE riders > 0 GROUP BY 1",
                "SELECT firm, sum(CASE WHEN tier = 'gold' THEN CAST(note AS bigint) END) FROM guarded GROUP BY 1",
                "SELECT firm, sum(driver / riders) FILTER (WHERE riders > 0) FROM guarded WHERE riders > 1 GROUP BY 1",
                "SELECT firm, max(CAST(driver * 10 AS tinyint)) FROM guarded WHERE driver < 5 GROUP BY 1");
        List<String> sound = List.of(
                "SELECT firm, sum(driver * (1 - riders)) FROM guarded WHERE tier = 'gold' GROUP BY 1",
                "SELECT firm, sum(driver / nullif(riders, 0)) FROM guarded WHERE tier = 'gold' GROUP BY 1");
        Stream.of(failing, failing, sound, sound).flatMap(List::stream).forEach(user::run);

        assertThat(omissions(user)).hasSameSizeAs(failing).allMatch(omission -> omission.startsWith("NOT_MEASURED"));
        List<Advised> views = advice(user);
        assertThat(views).hasSize(1);
        withViews(user, views, () -> sound.forEach(sql -> assertAnswered(user, sql)));
    }

    @Test
    void testDivisionByAColumnIsTriedOnAllRowsAndKeptApart()
    {
        Client user = trips.as("hazards");
        user.run("CREATE TABLE hazards AS SELECT n % 4 AS shop, n AS once_zero, n + 1 AS positive FROM TABLE(sequence(0, 999999)) t(n)");
        List<String> queries = List.of(
                "SELECT sum(shop / once_zero) FROM hazards WHERE once_zero > 0",
                "SELECT sum(CASE WHEN shop >= 0 THEN shop / once_zero END) FROM hazards WHERE once_zero > 0",
                "SELECT sum(shop / positive) FROM hazards WHERE shop = 1",
                "SELECT max(shop / positive) FROM hazards WHERE shop = 1",
                "SELECT sum(positive) FROM hazards WHERE shop = 1");
        Stream.of(1, 2).forEach(_ -> queries.forEach(user::run));

        assertThat(omissions(user)).hasSize(2).allSatisfy(reason -> assertThat(reason).startsWith("NOT_MEASURED").contains("once_zero", "Division by zero"));
        assertThat(advice(user)).extracting(Advised::queryCount).containsExactlyInAnyOrder(4L, 2L);
    }

    @Test
    void testMergedSketchesLeaveOtherAdvice()
    {
        Client user = trips.as("sketches");
        user.run("CREATE TABLE sketches AS SELECT n % 4 AS shop, CAST(approx_set(n) AS varbinary) AS users FROM TABLE(sequence(1, 20000)) t(n) GROUP BY n");
        for (String aggregate : List.of("count(*)", "cardinality(merge(CAST(users AS HyperLogLog)))")) {
            nCopies(2, "SELECT shop, %s FROM sketches GROUP BY 1".formatted(aggregate)).forEach(user::run);
        }
        assertThat(advice(user)).isNotEmpty();
        assertThat(omissions(user)).noneMatch(reason -> reason.startsWith("NOT_MEASURED"));
    }

    @Test
    void testSmallViewDoesNotGoDownWithALargeOne()
    {
        Client user = trips.as("tight");
        user.run("CREATE TABLE tight_popular AS SELECT firm FROM trips");
        user.run("CREATE TABLE tight_merged AS SELECT id % 5000 AS many, id % 5 AS few FROM trips");
        nCopies(10, "SELECT firm, count(*) FROM tight_popular GROUP BY 1").forEach(user::run);
        Stream.of("many", "few", "many", "few").forEach(key -> user.run("SELECT %s, count(*) FROM tight_merged GROUP BY 1".formatted(key)));

        Advisor advisor = RewriteServer.runner().getCoordinator().getInstance(Key.get(Advisor.class));
        BiFunction<Integer, Instant, Stream<String>> within = (bytes, oldest) -> advisor
                .advise(AdviceRequest.forOwner(Identity.ofUser("thrifty"), bytes, (_, lastSeen) -> lastSeen.isAfter(oldest), _ -> false))
                .recommendations().stream()
                .map(view -> view.name().getSchemaTableName().getTableName());
        assertThat(within.apply(100_000, Instant.EPOCH)).containsExactlyInAnyOrder("tight_popular_by_firm", "tight_merged_by_few_many");
        assertThat(within.apply(24_000, Instant.EPOCH)).containsExactlyInAnyOrder("tight_popular_by_firm", "tight_merged_by_few");

        // Shapes that have stopped running take no room, and are not merged
        Instant later = Instant.now();
        user.run("SELECT few, count(*) FROM tight_merged GROUP BY 1");
        assertThat(within.apply(100_000, later)).containsExactly("tight_merged_by_few");
    }

    // Trino keeps the listeners of the queries in its history
    @Test
    void testResultOfOwnQueryIsNotKept()
    {
        OwnQueries queries = RewriteServer.runner().getCoordinator().getInstance(Key.get(OwnQueries.class));
        WeakReference<Page> page = new WeakReference<>(queries.run(trips.client().session(), "SELECT * FROM zones").pages().getFirst());
        assertEventually(() -> {
            System.gc();
            assertThat(page.get()).isNull();
        });
    }

    @Test
    void testNameDoesNotRevealAHiddenTable()
    {
        Client user = trips.as("blind");
        user.run("CREATE TABLE unseen AS SELECT tier FROM trips");
        trips.client().run("CREATE TABLE unseen_by_tier (secret bigint)");
        Stream.of(1, 2).forEach(_ -> user.run("SELECT tier, count(*) FROM unseen GROUP BY 1"));
        assertThat(advice(user)).singleElement().extracting(Advised::name).isEqualTo("unseen_by_tier");
    }

    @Test
    void testTableThatChangesMoreThanItIsReadGetsNoView()
    {
        Client user = trips.as("churn");
        user.run("CREATE TABLE churn AS SELECT tier, firm FROM trips");
        Stream.of(1, 2).forEach(literal -> user.run("SELECT tier, count(*) FROM churn WHERE firm = %s GROUP BY 1".formatted(literal)));
        assertThat(advice(user)).hasSize(1);
        user.run("CREATE OR REPLACE TABLE churn AS SELECT tier, firm FROM trips");
        assertThat(omissions(user)).anyMatch(omission -> omission.startsWith("COSTS_MORE"));
    }

    @Test
    void testAnyNames()
    {
        Client user = trips.as("names");
        user.run("""
                CREATE TABLE "Order ""Lines" AS
                SELECT firm AS "select", tier AS "Größe %s", riders AS row_count, CAST(ROW(zone % 2) AS row("from" bigint)) AS "a.b", fare AS "1st" FROM trips""");
        String sql = """
                SELECT l."Größe %s", l."a.b"."from", r.name, s.name, sum("1st") FROM "Order ""Lines" l
                JOIN firms r ON r.firm = l."select" LEFT JOIN firms s ON s.firm = l.row_count WHERE row_count < ? GROUP BY 1, 2, 3, 4""";
        Stream.of("1", "2").forEach(literal -> user.run(sql.replace("?", literal)));
        String taken = getOnlyElement(advice(user)).name();
        user.run("CREATE VIEW %s AS SELECT 1 AS one".formatted(taken));

        List<Advised> views = advice(user);
        assertThat(views).singleElement().extracting(Advised::name).isEqualTo(taken + "_2");
        withViews(user, views, () -> assertAnswered(user, sql.replace("?", "4")));
    }

    @Test
    void testViewThatAwaitsItsRefreshIsNotAdvisedAgain()
    {
        Client user = trips.as("waiting");
        user.run("CREATE TABLE waiting AS SELECT tier, firm FROM trips");
        Stream.of(1, 2).forEach(literal -> user.run("SELECT tier, count(*) FROM waiting WHERE firm = %s GROUP BY 1".formatted(literal)));
        Advised view = getOnlyElement(advice(user));

        user.run(view.statement());
        assertThat(advice(user)).isEmpty();
        assertThat(omissions(user)).anyMatch(omission -> omission.startsWith("CREATED") && omission.contains(view.name()));

        user.run("CREATE OR REPLACE MATERIALIZED VIEW %s AS SELECT count(*) AS total FROM waiting".formatted(view.name()));
        assertThat(advice(user)).singleElement().extracting(Advised::name).isEqualTo(view.name() + "_2");
        user.run("DROP MATERIALIZED VIEW " + view.name());
    }

    @Test
    void testViewWithAFilterAnswersUntilOtherLiteralsRecur()
    {
        Client user = trips.as("answered");
        user.run("CREATE TABLE answered AS SELECT tier, firm FROM trips");
        String template = "SELECT tier, count(*) AS trips FROM answered WHERE firm = %s GROUP BY 1";
        nCopies(3, template.formatted(1)).forEach(user::run);
        user.createView("of_one_firm", template.formatted(1));
        user.run(template.formatted(1));
        assertThat(omissions(user)).anyMatch(omission -> omission.startsWith("ANSWERED"));

        nCopies(2, template.formatted(2)).forEach(user::run);
        assertThat(advice(user)).singleElement().extracting(Advised::queryCount).isEqualTo(2L);
    }

    @Test
    void testViewWithABrokenJoinNoLongerAnswers()
    {
        Client user = trips.as("broken_join");
        user.run("CREATE TABLE broken_doors AS SELECT n AS door, n % 2 AS side FROM TABLE(sequence(0, 4)) t(n)");
        user.run("CREATE TABLE broken_visits AS SELECT n % 5 AS door, n % 3 AS kind FROM TABLE(sequence(1, 20000)) t(n)");
        List<String> queries = List.of(
                "SELECT kind, count(*) FROM broken_visits GROUP BY 1",
                "SELECT side, count(*) FROM broken_visits LEFT JOIN broken_doors USING (door) GROUP BY 1");
        Stream.of(1, 2).forEach(_ -> queries.forEach(user::run));
        assertThat(advice(user)).hasSize(1);
        user.createView("broken_counts", "SELECT side, kind, count(*) AS n FROM broken_visits JOIN broken_doors USING (door) GROUP BY 1, 2");
        queries.forEach(query -> user.assertUsedAs("FRESH", query));
        assertThat(advice(user)).isEmpty();

        user.run("INSERT INTO broken_visits VALUES (99, 0)");
        assertThat(advice(user)).isEmpty();
        user.run("REFRESH MATERIALIZED VIEW broken_counts");
        Stream.of(1, 2).forEach(_ -> queries.forEach(user::run));
        Advised advised = getOnlyElement(advice(user));
        withViews(user, List.of(advised), () -> queries.forEach(query -> assertThat(user.ask(query).viewsUsed()).containsExactly(advised.name())));
    }

    @Test
    void testImportIsBoundedInBytes()
    {
        String texts = "SELECT lpad(''x'', 100000, ''x'') FROM TABLE(sequence(1, 3000))";
        assertThatThrownBy(() -> trips.as("flood").run("CALL system.runtime.mv_import_queries(from_query => '%s')".formatted(texts)))
                .hasMessageContaining("returns more than 256MB");
    }

    @Test
    void testImportedTextsAsFilesHaveThem()
    {
        Client user = trips.as("files");
        String texts = Stream.of(
                        "\uFEFFSELECT count(*) FROM trips;; -- it's done",
                        "-- Metabase; it's a card\r\nSELECT count(*)\r\nFROM trips;\r\n/** a note **/\r\n",
                        "SELECT count(*) FROM trips WHERE tier <> '; --'")
                .map(text -> "'" + text.replace("'", "''") + "'")
                .collect(joining(", "));
        user.run("CALL system.runtime.mv_import_queries(ARRAY[%s])".formatted(texts));
        assertThat(column(user, "SELECT coalesce(reason, outcome) FROM system.runtime.mv_imported_queries")).hasSize(3).containsOnly("IMPORTED");
    }

    @Test
    void testImportedTexts()
    {
        Client user = trips.as("importer");
        user.run("""
                CALL system.runtime.mv_import_queries(ARRAY[
                    'SELECT zone, sum(fare) FROM trips WHERE tier = ''gold'' GROUP BY 1; -- panel 1',
                    'select ZONE, SUM(fare) from "Trips" where TIER = ''blue'' group by zone',
                    'SELECT driver, count(*) FROM trips GROUP BY 1',
                    'MSCK REPAIR TABLE trips',
                    'DROP TABLE trips',
                    'SELECT nothing FROM trips',
                    'SELECT count(*) FROM trips WHERE id = ?',
                    'SELECT 1',
                    NULL])""");
        assertThat(column(user, "SELECT coalesce(substr(reason, 1, 20), outcome) FROM system.runtime.mv_imported_queries ORDER BY position")).containsExactly(
                "IMPORTED",
                "IMPORTED",
                "IMPORTED",
                "The text does not pa",
                "The statement is not",
                "The query cannot be ",
                "The query has parame",
                "The query reads no t",
                "The text is NULL");
        assertThat(advice(user)).singleElement().extracting(Advised::query).isEqualTo("""
                SELECT
                    trips.tier AS tier,
                    trips.zone AS zone,
                    count(*) AS row_count,
                    sum(trips.fare) AS sum_fare
                FROM lake.advice.trips AS trips
                GROUP BY 1, 2""");
        assertThat(column(trips.client().as("admin"), "SELECT shape FROM system.runtime.mv_workload WHERE origin = 'IMPORTED'")).isEmpty();

        user.run("CALL system.runtime.mv_import_queries(from_query => 'VALUES ''SELECT driver, count(*) FROM trips GROUP BY 1'';')");
        assertThat(advice(user)).singleElement().extracting(Advised::name).isEqualTo("trips_by_driver");
        assertThatThrownBy(() -> user.run("CALL system.runtime.mv_import_queries(from_query => 'SELECT 1')")).hasMessageContaining("one varchar column");
        assertThatThrownBy(() -> user.run("CALL system.runtime.mv_import_queries()")).hasMessageContaining("Give either");
        user.run("CALL system.runtime.mv_import_queries(ARRAY[])");
        assertThat(advice(user)).isEmpty();
    }
}
