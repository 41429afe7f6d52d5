package io.trino.plugin.icebergmv.view;

import io.trino.metadata.QualifiedObjectName;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Lake.View;
import io.trino.plugin.icebergmv.testing.RoutineStore;
import io.trino.spi.security.ViewExpression;
import io.trino.testing.TestingAccessControlManager;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

import static io.trino.plugin.icebergmv.testing.LakeQueryRunner.CATALOG;
import static io.trino.testing.TestingAccessControlManager.TestingPrivilegeType.CREATE_VIEW_WITH_SELECT_COLUMNS;
import static io.trino.testing.TestingAccessControlManager.TestingPrivilegeType.EXECUTE_FUNCTION;
import static io.trino.testing.TestingAccessControlManager.TestingPrivilegeType.SELECT_COLUMN;
import static io.trino.testing.TestingAccessControlManager.privilege;
import static io.trino.testing.assertions.Assert.assertEventually;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * What changes a view's rows while no source does.
 */
final class TestChangedMeaning
{
    private static final String ROUTINES = "meaning_routines";
    private static final String TOTAL = "SELECT sum(amount) AS total FROM ";

    private final Lake admin = Lake.incremental().inOneTask();
    private final String ownerName = "owner_" + admin.schema();
    private final String definerName = "definer_" + admin.schema();
    private final Lake owner = admin.as(ownerName);
    private final TestingAccessControlManager rules = admin.server().getAccessControl();
    private final String early = "%s.early_%s".formatted(ROUTINES, admin.schema());
    private final String late = "%s.late_%s".formatted(ROUTINES, admin.schema());

    @BeforeAll
    static void addRoutineStore()
    {
        Lake.addCatalog(ROUTINES, new RoutineStore("meaning_routine_store"));
    }

    @BeforeEach
    void createSales()
    {
        admin.run("CREATE TABLE sales AS SELECT * FROM (VALUES ('a', 1), ('b', 20)) t (shop, amount)");
    }

    @Test
    void testFilterOnTheOwner()
    {
        owner.run("CREATE MATERIALIZED VIEW mv GRACE PERIOD INTERVAL '0' SECOND AS " + TOTAL + "sales", "REFRESH MATERIALIZED VIEW mv");
        View view = admin.view("mv", "VALUES BIGINT '1'");
        filter("sales", definerName);
        view.assertFresh();

        filter("sales", ownerName);
        view.assertStale("row filter");
        admin.assertRows("SELECT freshness FROM system.metadata.materialized_views WHERE catalog_name = 'lake' AND schema_name = '${schema}'", "STALE");
        admin.assertRows("SELECT * FROM mv", "1");
        view.refreshFully("ACCESS_POLICY");
    }

    @Test
    void testPoliciesUnderViewsAreThoseOfTheirReaders()
    {
        admin.as(definerName).run(
                "CREATE VIEW as_invoker SECURITY INVOKER AS SELECT amount FROM sales",
                "CREATE VIEW as_definer SECURITY DEFINER AS SELECT amount FROM as_invoker");
        View throughDefiner = owner.createView("through_definer", "", TOTAL + "as_definer");
        View throughInvoker = owner.createView("through_invoker", "", TOTAL + "as_invoker");
        View outer = admin.createView("outer_view", "", "SELECT total FROM through_invoker");

        rules.columnMask(table("through_invoker"), "total", "admin", ViewExpression.builder().expression("0").build());
        outer.assertStale("column mask");
        filter("sales", ownerName);
        throughInvoker.assertStale("row filter");
        throughDefiner.assertFresh();
        rules.columnMask(table("sales"), "amount", definerName, ViewExpression.builder().expression("0").build());
        throughDefiner.assertStale("column mask");
    }

    @Test
    void testRightTakenAway()
    {
        admin.as(definerName).run("CREATE VIEW as_definer AS SELECT amount FROM sales");
        routine(late, "f", "x + 1");
        owner.createView("direct", "", TOTAL + "sales");
        owner.createView("indirect", "", TOTAL + "as_definer");
        owner.createView("calling", "", "SELECT %s.f(1) AS n".formatted(late));

        rules.deny(privilege(ownerName, "sales.amount", SELECT_COLUMN), privilege(ownerName, late + ".f", EXECUTE_FUNCTION));
        admin.view("direct", "").assertStale("Access Denied");
        admin.view("calling", "").assertStale("Access Denied");
        admin.view("indirect", "").assertFresh();
        rules.deny(privilege(definerName, "sales", CREATE_VIEW_WITH_SELECT_COLUMNS));
        admin.view("indirect", "").assertStale("Access Denied");
    }

    @Test
    void testNewRoutineCapturesACall()
    {
        Lake lake = admin.withPath(early + ", " + late + ", " + late + "r");
        routine(late, "f", "x + 1");
        lake.run("CREATE VIEW called AS SELECT f(amount) AS amount FROM sales", "CREATE FUNCTION %s.g(x integer) RETURNS integer RETURN f(x)".formatted(late));
        List<View> views = List.of(
                lake.createView("direct", "", "SELECT f(amount) AS n FROM sales"),
                admin.createView("in_view", "", "SELECT amount FROM called"),
                admin.createView("in_body", "", "SELECT %s.g(amount) AS n FROM sales".formatted(late)));
        View qualified = lake.createView("qualified", "", "SELECT %s.f(amount) AS n FROM sales".formatted(late));

        routine(late + "r", "f", "x + 2");
        lake.run("CREATE FUNCTION %s.f(x varchar) RETURNS integer RETURN 0".formatted(early));
        views.forEach(View::assertFresh);

        routine(early, "f", "x + 3");
        qualified.assertFresh();
        for (View view : views) {
            view.assertStale("taken over a call");
            view.refreshFully("ROUTINE_CHANGED");
            view.assertFresh();
        }
    }

    @Test
    void testInlineFunctionsKeepTheViewsPath()
    {
        routine(late, "f", "x + 1");
        routine(early, "f", "x + 1000");
        admin.withPath(late).run(
                """
                CREATE MATERIALIZED VIEW mv GRACE PERIOD INTERVAL '0' SECOND WITH (expectations = ARRAY['n <> ''#0'' ON VIOLATION FAIL']) AS
                WITH FUNCTION g(x integer) RETURNS integer
                    BEGIN IF abs(x) > 0 THEN RETURN f(x); END IF; RETURN CAST(position('#' IN normalize('a')) AS integer); END,
                FUNCTION h(x integer) RETURNS varchar RETURN '#' || substring(CAST(g(x) AS varchar) FROM 1)
                SELECT h(amount) AS n FROM sales""");
        Lake other = admin.withPath(early);
        other.assertRows("WITH FUNCTION abs(x integer) RETURNS integer RETURN 0 SELECT * FROM mv", "#2", "#21");

        other.run("CREATE MATERIALIZED VIEW outer_view AS SELECT max(n) AS n FROM mv", "REFRESH MATERIALIZED VIEW outer_view", "REFRESH MATERIALIZED VIEW mv");
        admin.assertRows("SELECT * FROM mv UNION ALL SELECT * FROM outer_view", "#2", "#21", "#21");
        assertThat(admin.freshness("mv")).isEqualTo("FRESH");
        assertThat(admin.freshness("outer_view")).isEqualTo("UNKNOWN");

        admin.run("INSERT INTO sales VALUES ('c', 0)");
        admin.assertFails("SELECT * FROM mv").hasMessageContaining("violates an expectation");
    }

    @Test
    void testReadAsksAboutTheOwnerOnce()
    {
        owner.run("CREATE MATERIALIZED VIEW mv GRACE PERIOD INTERVAL '0' SECOND AS " + TOTAL + "sales", "REFRESH MATERIALIZED VIEW mv");
        AtomicInteger questions = new AtomicInteger();
        rules.denyIdentityTable((identity, _) -> {
            if (identity.getUser().equals(ownerName)) {
                questions.incrementAndGet();
            }
            return true;
        });
        admin.assertRows("SELECT * FROM mv", "21");
        assertThat(questions).hasValue(1);
    }

    @Test
    void testSchedulerFollowsRoutinesAndPolicies()
    {
        routine(late, "f", "x + 1");
        owner.withPath(early + ", " + late).createView("mv", "target_lag = '400ms'", "SELECT sum(f(amount)) AS total FROM sales");
        String stored = "SELECT total FROM stock.${schema}.mv";
        try {
            routine(late, "f", "x + 2");
            assertEventually(() -> admin.assertRows(stored, "25"));
            routine(early, "f", "x + 3");
            assertEventually(() -> admin.assertRows(stored, "27"));
            filter("sales", ownerName);
            assertEventually(() -> admin.assertRows(stored, "4"));
        }
        finally {
            admin.run("DROP MATERIALIZED VIEW mv");
        }
    }

    @Test
    void testLogicalViewReadsTheSession()
    {
        for (String name : List.of("current_schema", "current_catalog", "current_path", "current_user")) {
            admin.run(
                    "CREATE OR REPLACE VIEW named AS SELECT %s AS name FROM sales".formatted(name),
                    "CREATE OR REPLACE MATERIALIZED VIEW mv AS SELECT name FROM named",
                    "REFRESH MATERIALIZED VIEW mv");
            assertThat(admin.freshness("mv")).as(name).isEqualTo("UNKNOWN");
        }
    }

    @Test
    void testOwnSessionNamesAreTheSameForEveryReader()
    {
        owner.run("CREATE MATERIALIZED VIEW mv GRACE PERIOD INTERVAL '0' SECOND AS SELECT DISTINCT current_user AS who, current_schema AS place FROM sales");
        Lake elsewhere = new Lake();
        String read = "SELECT * FROM %s.mv".formatted(admin.schema());
        elsewhere.assertRows(read, ownerName + ", " + admin.schema());
        owner.run("REFRESH MATERIALIZED VIEW mv");
        assertThat(admin.freshness("mv")).isEqualTo("FRESH");
        elsewhere.assertRows(read, ownerName + ", " + admin.schema());
    }

    @Test
    void testInlinedViewIsRefreshedInAnotherTimeZone()
    {
        admin.run("CREATE MATERIALIZED VIEW zoned AS SELECT DISTINCT current_timezone() AS zone FROM sales");
        View outer = admin.createView("SELECT zone FROM zoned");
        admin.setTimeZone("Asia/Tokyo");
        admin.run("REFRESH MATERIALIZED VIEW zoned");
        outer.assertStale("another time zone");
        outer.refreshFully("SOURCE_VIEW_CHANGED");
        outer.assertFresh();
    }

    private void routine(String schema, String name, String body)
    {
        admin.run("CREATE OR REPLACE FUNCTION %s.%s(x integer) RETURNS integer RETURN %s".formatted(schema, name, body));
    }

    private void filter(String table, String user)
    {
        rules.rowFilter(table(table), user, ViewExpression.builder().expression("shop = 'a'").build());
    }

    private QualifiedObjectName table(String name)
    {
        return new QualifiedObjectName(CATALOG, admin.schema(), name);
    }
}
