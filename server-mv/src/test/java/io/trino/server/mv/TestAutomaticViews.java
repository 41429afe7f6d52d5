package io.trino.server.mv;

import com.google.inject.Key;
import io.airlift.units.DataSize;
import io.trino.Session;
import io.trino.plugin.icebergmv.common.protocol.StoredView;
import io.trino.server.mv.Client.Answer;
import io.trino.server.mv.advisor.Advice;
import io.trino.server.mv.advisor.Omission;
import io.trino.server.mv.advisor.Recommendation;
import io.trino.server.mv.automatic.AdviceSource;
import io.trino.server.mv.automatic.AutomaticConfig;
import io.trino.server.mv.automatic.AutomaticViews;
import io.trino.server.mv.automatic.Journal;
import io.trino.server.mv.automatic.ViewKeeper;
import io.trino.server.mv.report.UsageLog;
import io.trino.server.mv.saved.SavedDocumentsConfig;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.security.Identity;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.Iterables.getOnlyElement;
import static io.trino.server.mv.RewriteServer.runner;
import static io.trino.spi.type.TimeZoneKey.getTimeZoneKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * The rounds are the test's, and so is the advice where it has to be wrong.
 */
final class TestAutomaticViews
{
    private static final String BY_MODE = "SELECT mode, count(*) AS lines FROM lake.%s.lines GROUP BY 1";
    private static final String BY_FLAG = "SELECT flag, count(*) AS lines FROM lake.%s.lines GROUP BY 1";
    private static final String BY_BOTH = "SELECT mode, flag, count(*) AS lines FROM lake.%s.lines GROUP BY 1, 2";
    private static final String BY_NOTE = "SELECT note, count(*) AS lines FROM lake.%s.lines GROUP BY 1";

    @Test
    void testFollowsTheAdvisorOnWhatTheOwnerMayRead()
    {
        Client client = Client.inNewSchema("auto_whole").inOneTask();
        client.run("CREATE SCHEMA auto_whole_views");
        client.run("CREATE TABLE sales AS SELECT l_shipmode AS mode, l_returnflag AS flag, l_quantity AS quantity, l_tax AS tax FROM tpch.tiny.lineitem");
        client.run("CREATE TABLE secret AS TABLE sales");
        Client outsider = client.as("outsider");
        Instant now = Instant.now();
        AutomaticConfig config = new AutomaticConfig().setSchema("lake.auto_whole_views").setOwner("keeper").setMaxSize(DataSize.valueOf("1MB"));
        AdviceSource advisor = instance(AdviceSource.class);
        ViewKeeper keeper = instance(AutomaticViews.class).keeper(config, advisor, instance(UsageLog.class), instance(Journal.class), () -> now);
        String views = "SELECT view_name FROM system.mv_freshness WHERE schema_name = 'auto_whole_views'";

        String quantity = "SELECT sum(quantity) FROM %s WHERE mode = '%s'";
        for (String mode : List.of("AIR", "RAIL", "SHIP")) {
            Stream.of("sales", "secret").forEach(table -> outsider.run(quantity.formatted(table, mode)));
        }
        keeper.grow();
        outsider.assertUses(quantity.formatted("sales", "FOB"), (String) client.run(views).getOnlyValue());
        assertThat(runner().getCoordinator().getQueryManager().getQueries())
                .filteredOn(query -> query.getSession().getUser().equals("keeper"))
                .as("the samples and the view have one zone")
                .extracting(query -> query.getSession().getTimeZoneKey())
                .containsOnly(getTimeZoneKey(ZoneId.systemDefault().getId()));

        String tax = "SELECT mode, max(tax) FROM sales WHERE flag = '%s' GROUP BY 1";
        Stream.of("A", "N", "A").forEach(flag -> outsider.run(tax.formatted(flag)));
        keeper.grow();
        keeper.grow();
        String merged = (String) client.run(views).getOnlyValue();
        outsider.assertUses(quantity.formatted("sales", "MAIL"), merged);
        outsider.assertUses(tax.formatted("R"), merged);

        String acts = "SELECT action, reason_code FROM system.runtime.mv_automatic_actions WHERE schema_name = 'auto_whole_views'";
        assertThat(Answer.rows(client.run(acts)))
                .containsExactly("[CREATE, ADVISED]", "[SCHEDULE, FITS_BUDGET]", "[CREATE, MERGES]", "[SCHEDULE, FITS_BUDGET]", "[DROP, MERGED]");
        assertThat(outsider.run(acts)).isEmpty();
    }

    @Test
    void testCreatesMergesAndDropsAcrossRestarts(@TempDir Path disk)
    {
        Site site = new Site("auto_life");
        Cluster cluster = site.cluster(disk, "1MB");
        cluster.lacking = List.of(site.advised(BY_MODE, "mode"));
        cluster.keeper.grow();
        String first = getOnlyElement(site.views());
        site.client.assertUses("SELECT count(*) FROM lines WHERE mode = 'AIR'", first);
        assertThat(site.column("SELECT owner || ' ' || CAST(target_lag AS varchar)")).containsExactly("robot 0 00:01:00.000");

        Cluster restarted = site.cluster(disk, "1MB");
        restarted.lacking = List.of(site.advised(BY_FLAG, "flag"));
        restarted.ideal = List.of(site.advised(BY_BOTH, "mode", "flag"));
        restarted.keeper.grow();
        String merged = getOnlyElement(site.views());
        site.client.assertUses("SELECT count(*) FROM lines WHERE mode = 'AIR' AND flag = 'R'", merged);

        // A cluster that never sees the view used leaves it alone for as long as the other renews it
        Cluster other = site.cluster(disk.resolve("other"), "1MB");
        Client robot = site.client.as("robot");
        robot.run("CREATE MATERIALIZED VIEW %1$s.reader AS TABLE %1$s.%2$s".formatted(site.target, merged));
        robot.run("REFRESH MATERIALIZED VIEW %s.reader".formatted(site.target));
        site.passDays(2, restarted);
        robot.run("DROP MATERIALIZED VIEW %s.reader".formatted(site.target));
        site.passDays(6, other);
        assertThat(site.views()).containsExactly(merged);
        site.passDays(2, other, restarted);
        assertThat(site.views()).isEmpty();
        assertThat(other.acts()).containsExactly("DROP UNUSED");
        assertThat(restarted.acts())
                .containsExactly("CREATE ADVISED", "SCHEDULE FITS_BUDGET", "CREATE MERGES", "SCHEDULE FITS_BUDGET", "DROP MERGED", "RELEASE GONE");
    }

    @Test
    void testBudgetHoldsAgainstWrongEstimatesAndFailures(@TempDir Path disk)
    {
        Site site = new Site("auto_budget");
        Cluster cluster = site.cluster(disk, "10kB");
        for (String query : List.of(BY_NOTE, "SELECT sum(CAST(note AS bigint)) AS total FROM lake.%s.lines", BY_MODE)) {
            cluster.lacking = List.of(site.advised(query, query));
            cluster.keeper.grow();
            site.now = site.now.plusSeconds(100);
        }
        assertThat(site.views()).hasSize(1);
        // The write limit is checked once a second, so either it or the policy can stop the first view
        assertThat(String.join(", ", cluster.acts())).matches(
                "CREATE ADVISED, (DROP TOO_LARGE|FAIL EXCEEDED_WRITE_LIMIT, DROP NOT_BUILT), " +
                        "CREATE ADVISED, FAIL INVALID_CAST_ARGUMENT, DROP NOT_BUILT, CREATE ADVISED, SCHEDULE FITS_BUDGET");

        site.client.run("INSERT INTO lines SELECT note, flag, note FROM lines");
        site.client.as("robot").run("REFRESH MATERIALIZED VIEW %s.%s".formatted(site.target, getOnlyElement(site.views())));
        cluster.keeper.tend();
        assertThat(site.views()).isEmpty();
        assertThat(cluster.acts()).endsWith("DROP OVER_BUDGET");
    }

    @Test
    void testUnusedViewComesBackOnlyWithItsQueries(@TempDir Path disk)
    {
        Site site = new Site("auto_unused");
        Cluster cluster = site.cluster(disk, "1MB");
        cluster.lacking = List.of(site.advised(BY_MODE, "mode"));
        cluster.keeper.grow();
        site.passDays(10, cluster);
        assertThat(cluster.acts()).endsWith("DROP UNUSED");

        cluster.keeper.grow();
        assertThat(site.views()).isEmpty();

        cluster.lacking = List.of(site.advised(BY_MODE, "mode"));
        cluster.keeper.grow();
        assertThat(site.views()).hasSize(1);
    }

    @Test
    void testLeavesUsersViewsAlone(@TempDir Path disk)
    {
        Site site = new Site("auto_users");
        Client robot = site.client.as("robot");
        Cluster cluster = site.cluster(disk, "1MB");
        cluster.lacking = List.of(site.advised(BY_MODE, "mode"), site.advised(BY_FLAG, "flag"));
        cluster.keeper.grow();
        String replaced = site.target + "." + site.views().getFirst();
        String copied = site.target + "." + site.views().getLast();

        // Even in the owner's name, and with the comment kept
        String location = "location = '[^']*',?";
        robot.run(((String) robot.run("SHOW CREATE MATERIALIZED VIEW " + replaced).getOnlyValue())
                .replace("CREATE ", "CREATE OR REPLACE ").replace("count(*)", "count(note)"));
        String copy = ((String) robot.run("SHOW CREATE MATERIALIZED VIEW " + copied).getOnlyValue()).replaceFirst(location, "");
        robot.run("DROP MATERIALIZED VIEW " + copied);
        robot.run(copy);
        cluster.keeper.tend();
        assertThat(cluster.acts()).endsWith("RELEASE CHANGED", "RELEASE CHANGED");

        // The replaced view's query is wanted again, and its name is taken
        List<String> users = site.views();
        site.passDays(2, cluster);
        cluster.keeper.grow();
        assertThat(site.views()).containsExactlyInAnyOrder(users.getFirst(), users.getLast(), users.getFirst() + "_2");
        site.cluster(disk, "1B").keeper.tend();
        assertThat(site.views()).isEqualTo(users);

        Identity late = Identity.forUser("robot").withExtraCredentials(Map.of(StoredView.EXPECTED_DECLARATION, "as it was")).build();
        Client queued = new Client(Session.builder(robot.session()).setIdentity(late).build());
        for (String statement : List.of("DROP %s", "ALTER %s SET PROPERTIES target_lag = '1h'", "REFRESH %s")) {
            assertThatThrownBy(() -> queued.run(statement.formatted("MATERIALIZED VIEW " + replaced))).hasMessageContaining("was changed by a concurrent statement");
        }
    }

    @Test
    void testErrorEndsOnlyItsRound(@TempDir Path disk)
    {
        Site site = new Site("auto_error");
        Cluster cluster = site.cluster(disk, "1MB");
        cluster.beforeAdvice = () -> {
            throw new NoClassDefFoundError("missing");
        };
        cluster.keeper.grow();

        cluster.beforeAdvice = () -> {};
        cluster.lacking = List.of(site.advised(BY_MODE, "mode"));
        cluster.keeper.grow();
        assertThat(cluster.acts()).containsExactly("FAIL GENERIC_INTERNAL_ERROR", "CREATE ADVISED", "SCHEDULE FITS_BUDGET");
    }

    private static <T> T instance(Class<T> type)
    {
        return runner().getCoordinator().getInstance(Key.get(type));
    }

    private static final class Site
    {
        private final String schema;
        private final String target;
        private final Client client;
        private Instant now = Instant.now();

        Site(String schema)
        {
            this.schema = schema;
            target = schema + "_views";
            client = Client.inNewSchema(schema).inOneTask();
            client.run("CREATE SCHEMA " + target);
            client.run("CREATE TABLE lines AS SELECT l_shipmode AS mode, l_returnflag AS flag, l_comment AS note FROM tpch.tiny.lineitem LIMIT 5000");
        }

        Cluster cluster(Path disk, String budget)
        {
            return new Cluster(this, new Journal(new SavedDocumentsConfig().setDirectory(disk.toString())), budget);
        }

        Recommendation advised(String query, String... shapes)
        {
            CatalogSchemaTableName table = new CatalogSchemaTableName("lake", schema, "lines");
            return new Recommendation(
                    table,
                    query.formatted(schema),
                    "",
                    List.of(table),
                    Set.of(shapes),
                    10,
                    now,
                    Duration.ofMinutes(1),
                    10,
                    1000,
                    Duration.ZERO);
        }

        void passDays(int days, Cluster... clusters)
        {
            for (int day = 0; day < days; day++) {
                now = now.plus(Duration.ofDays(1));
                Stream.of(clusters).forEach(cluster -> cluster.keeper.tend());
            }
        }

        List<String> views()
        {
            return column("SELECT view_name");
        }

        List<String> column(String select)
        {
            return client.run("%s FROM system.mv_freshness WHERE schema_name = '%s' ORDER BY 1".formatted(select, target))
                    .getOnlyColumn().map(String.class::cast).toList();
        }
    }

    private static final class Cluster
    {
        private final Journal journal;
        private final ViewKeeper keeper;
        private List<Recommendation> lacking = List.of();
        private List<Recommendation> ideal = List.of();
        private Runnable beforeAdvice = () -> {};

        Cluster(Site site, Journal journal, String budget)
        {
            this.journal = journal;
            AutomaticConfig config = new AutomaticConfig().setSchema("lake." + site.target).setOwner("robot").setMaxSize(DataSize.valueOf(budget));
            AdviceSource advice = request -> {
                beforeAdvice.run();
                boolean isIdeal = site.views().stream().anyMatch(view -> request.ignoredViews().test(new CatalogSchemaTableName("lake", site.target, view)));
                List<Recommendation> views = (isIdeal ? ideal : lacking).stream().filter(view -> request.scope().includes("lake", view.firstSeen())).toList();
                Map<String, Omission> answered = new HashMap<>();
                ideal.forEach(view -> view.shapes().forEach(shape -> answered.put(shape, new Omission(Omission.Code.ANSWERED, ""))));
                return new Advice(views, answered);
            };
            UsageLog usage = new UsageLog(new SavedDocumentsConfig().setDirectory(null));
            keeper = instance(AutomaticViews.class).keeper(config, advice, usage, journal, () -> site.now);
        }

        List<String> acts()
        {
            return journal.entries().stream().map(entry -> entry.action() + " " + entry.code()).toList();
        }
    }
}
