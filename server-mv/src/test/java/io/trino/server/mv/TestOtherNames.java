package io.trino.server.mv;

import io.trino.Session;
import io.trino.metadata.QualifiedObjectName;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.plugin.icebergmv.testing.aws.GlueStandIn;
import io.trino.spi.security.ViewExpression;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.testing.aws.GlueData.DEFAULT_ACCOUNT;
import static io.trino.plugin.icebergmv.testing.aws.GlueQueryRunners.addStockCatalog;
import static io.trino.server.mv.RewriteServer.runner;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.TestInstance.Lifecycle.PER_CLASS;

/**
 * A query and a view may name one table differently: through a catalog alias, or through a Glue resource link.
 */
@TestInstance(PER_CLASS)
final class TestOtherNames
{
    private static final String BY_KIND = "SELECT kind, sum(qty) AS total FROM %s GROUP BY kind";
    private static final String TOTAL = "SELECT sum(qty) FROM ";

    private final GlueStandIn glue = new GlueStandIn();

    @BeforeAll
    void createCatalogs()
    {
        Map<String, String> properties = new HashMap<>(GlueStandIn.catalogProperties(glue.endpoint()));
        properties.put("fs.local.enabled", "true");
        properties.put("local.location", LakeQueryRunner.warehouse(runner()).toString());
        properties.put("hive.metastore.glue.default-warehouse-dir", "local:///glue");
        properties.put("iceberg.register-table-procedure.enabled", "true");
        addStockCatalog(runner(), properties);
        properties.put("mv.catalog-aliases", "iceberg");
        properties.put("mv.poll-interval", "1d");
        runner().createCatalog("glue", "iceberg_mv", properties);
    }

    @Test
    void testAliasInTheViewOrInTheQuery()
    {
        Client client = withSales("aliased");
        Client eager = client.with("query_rewrite_when_stale", "ALWAYS");
        List<String> names = List.of("glue.aliased.sales", "iceberg.aliased.sales");
        for (String inView : names) {
            client.createView("mv", BY_KIND.formatted(inView));
            names.forEach(inQuery -> client.assertUsedAs("FRESH", TOTAL + inQuery + " WHERE kind = 'a'"));
            client.run("INSERT INTO iceberg.aliased.sales VALUES ('a', 4)");
            for (String inQuery : names) {
                client.assertRejected("STALE", TOTAL + inQuery);
                eager.assertUsedAs("WITH_CHANGES", TOTAL + inQuery);
            }
        }
        client.with("query_rewrite_max_staleness", "1h").assertRejected("STALE", TOTAL + "iceberg.aliased.sales");

        client.createView("mv", BY_KIND.formatted("sales WHERE qty < 2"));
        client.assertUsedAs("PARTIAL_RANGE", TOTAL + "iceberg.aliased.sales WHERE qty < 4");
        Object first = client.run("SELECT min_by(snapshot_id, committed_at) FROM \"sales$snapshots\"").getOnlyValue();
        client.assertRejected("OTHER_SNAPSHOT", TOTAL + "iceberg.aliased.sales FOR VERSION AS OF " + first);
    }

    @Test
    void testPoliciesOfTheNameInTheQueryApply()
    {
        Client client = withSales("policies");
        client.createView("mv", BY_KIND.formatted("sales"));
        runner().getAccessControl()
                .rowFilter(new QualifiedObjectName("iceberg", "policies", "sales"), "guest", ViewExpression.builder().expression("kind = 'b'").build());
        assertThat(client.as("guest").assertUses(TOTAL + "iceberg.policies.sales", "mv").result().getOnlyValue()).isEqualTo(2L);
    }

    @Test
    void testLinkInTheViewOrInTheQuery()
    {
        Client client = withSales("linked");
        glue.data().linkTable("linked", "shared", DEFAULT_ACCOUNT, "linked", "sales");
        glue.data().linkDatabase("mirror", DEFAULT_ACCOUNT, "linked");
        List<String> names = List.of("sales", "shared", "mirror.sales");
        for (String inView : names) {
            client.createView("mv", BY_KIND.formatted(inView));
            names.forEach(inQuery -> client.assertUsedAs("FRESH", TOTAL + inQuery));
        }
        client.run("INSERT INTO sales VALUES ('a', 4)");
        client.with("query_rewrite_when_stale", "ALWAYS").assertUsedAs("WITH_CHANGES", TOTAL + "shared");
    }

    @Test
    void testRegisteredCopyGoesItsOwnWay()
    {
        Client client = withSales("copied");
        client.createView("mv", BY_KIND.formatted("sales"));
        String file = (String) client.run("SELECT \"$path\" FROM sales LIMIT 1").getOnlyValue();
        client.run("CALL system.register_table('copied', 'copy', '%s')".formatted(file.substring(0, file.indexOf("/data/"))));
        client.run("INSERT INTO copy VALUES ('a', 4)");

        Client eager = client.with("query_rewrite_when_stale", "ALWAYS").with("query_rewrite_max_staleness", "1h");
        assertThat(eager.assertRejected("OTHER_SNAPSHOT", TOTAL + "copy").result().getOnlyValue()).isEqualTo(7L);
        client.assertUses("SELECT (%s copy) - (%s sales)".formatted(TOTAL, TOTAL), "mv");
    }

    private static Client withSales(String schema)
    {
        Client client = new Client(Session.builder(LakeQueryRunner.session()).setCatalog("glue").setSchema(schema).build());
        client.run("CREATE SCHEMA " + schema);
        client.run("CREATE TABLE sales AS SELECT * FROM (VALUES ('a', 1), ('b', 2)) t(kind, qty)");
        return client;
    }
}
