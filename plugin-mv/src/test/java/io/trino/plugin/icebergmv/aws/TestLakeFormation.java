package io.trino.plugin.icebergmv.aws;

import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.aws.GlueData;
import io.trino.plugin.icebergmv.testing.aws.LakeFormationStandIn.Grant;
import io.trino.plugin.icebergmv.testing.aws.S3StandIn.Request;
import org.junit.jupiter.api.Test;

import java.time.Duration;
import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.aws.AwsServer.KMS_KEY;
import static io.trino.plugin.icebergmv.aws.AwsServer.OTHER_ACCOUNT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * The catalog is in another account, and encrypts what it writes.
 */
final class TestLakeFormation
{
    private static final String VEND = "GetTemporaryGlueTableCredentials";
    private static final Duration HOUR = Duration.ofHours(1);

    private final AwsServer aws = AwsServer.get();
    private final Lake lake = aws.newLake(aws.governedCatalog());
    private final String location = "s3://lake/warehouse/%s.db/".formatted(lake.schema());

    @Test
    void testTablesAndViewsWithVendedCredentials()
    {
        lake.run(Sales.TABLE, "CREATE MATERIALIZED VIEW mv WHEN STALE FAIL AS " + Sales.QUERY);
        register("sales", Grant.ALL, HOUR);
        register("mv", Grant.ALL, HOUR);
        int before = aws.s3.requests(location).size();

        Lake.View view = lake.view("mv", Sales.QUERY);
        List<String> calls = aws.glueCalls(lake.schema(), () -> {
            view.refreshFully("FIRST_REFRESH");
            Sales.changeAndRefresh(lake, view);
            lake.run("ALTER TABLE sales EXECUTE optimize", "ANALYZE sales", "SELECT * FROM \"sales$files\"", "SELECT * FROM \"mv$partitions\"");
            Sales.changeAndRefresh(lake, view);
            lake.assertRows("SELECT freshness FROM system.mv_freshness WHERE schema_name = '${schema}'", "FRESH");
            lake.run("DROP MATERIALIZED VIEW mv", "DROP TABLE sales");
        });
        // Once for each table on the coordinator, and once on the worker
        assertThat(calls).filteredOn(VEND::equals).hasSize(4);
        List<Request> requests = aws.s3.requests(location);
        assertThat(requests.subList(before, requests.size())).isNotEmpty().allMatch(request -> request.accessKey().startsWith("vended"));
        assertThat(requests).filteredOn(request -> request.operation().equals("PUT")).isNotEmpty().allMatch(request -> request.kmsKey().equals(KMS_KEY));
        assertThat(aws.s3.objects(location)).isEmpty();
        lake.run(Sales.TABLE, "TABLE sales");
    }

    @Test
    void testSourceThatMayOnlyBeRead()
    {
        lake.run(Sales.TABLE);
        register("sales", Grant.SELECT, HOUR);
        lake.createView(Sales.QUERY).assertFresh();
        lake.assertFails("INSERT INTO sales VALUES (6, 'a', 1)").hasStackTraceContaining("AccessDenied");
    }

    @Test
    void testLinkToATableWhoseArnGlueOmits()
    {
        lake.run(Sales.TABLE);
        register("sales", Grant.SELECT, HOUR);
        aws.lakeFormation.omitArns(lake.schema());
        aws.glue.data().linkTable(OTHER_ACCOUNT, lake.schema(), "link", OTHER_ACCOUNT, lake.schema(), "sales");
        lake.assertRows("SELECT sum(amount) FROM link", "180");
    }

    @Test
    void testCredentialsAreRenewedBeforeTheyExpire()
    {
        lake.run(Sales.TABLE);
        register("sales", Grant.ALL, Duration.ofMinutes(4));
        lake.run("TABLE sales");
        int before = aws.s3.requests(location).size();
        lake.run("TABLE sales");
        List<String> keys = aws.s3.requests(location).stream().map(Request::accessKey).toList();
        assertThat(keys.subList(before, keys.size())).isNotEmpty().doesNotContainAnyElementsOf(keys.subList(0, before));
    }

    @Test
    void testLocationOfATableThatIsNoLongerRegistered()
    {
        lake.run("CREATE TABLE old WITH (location = '%sshared') AS SELECT 1 AS x".formatted(location));
        register("old", Grant.ALL, Duration.ofMinutes(4));
        lake.assertRows("TABLE old", "1");
        aws.lakeFormation.deregister(OTHER_ACCOUNT, lake.schema(), "old");

        lake.run("CREATE TABLE new WITH (location = '%sshared/new') AS SELECT 2 AS x".formatted(location));
        lake.assertRows("TABLE new", "2");
    }

    @Test
    void testFiltersAreRefusedFromTheNextQueryOn()
    {
        lake.run(Sales.TABLE);
        register("sales", Grant.ALL, HOUR);
        lake.createView(Sales.QUERY);
        for (Grant grant : List.of(Grant.ALL_BUT_THE_LAST_COLUMN, Grant.FILTERED_ROWS)) {
            register("sales", grant, HOUR);
            for (String statement : List.of("SELECT id FROM sales", "SELECT * FROM \"sales$files\"", "SHOW STATS FOR sales", "REFRESH MATERIALIZED VIEW mv")) {
                lake.assertFails(statement).hasMessageContaining("this connector enforces none");
            }
        }
        register("sales", Grant.NONE, HOUR);
        lake.assertFails("TABLE sales").hasMessageContaining("Lake Formation denies access");
        lake.assertRows("SHOW TABLES", "mv", "sales");
        lake.assertRows("SELECT view_name FROM system.mv_freshness WHERE schema_name = '${schema}'", "mv");

        aws.lakeFormation.deregister(OTHER_ACCOUNT, lake.schema(), "sales");
        lake.assertRows("SELECT sum(amount) FROM sales", "180");
    }

    @Test
    void testNoCallForTablesThatAreNotRegisteredOrWithTheSettingOff()
    {
        lake.run(Sales.TABLE);
        assertThat(aws.glueCalls(lake.schema(), () -> lake.run("TABLE sales"))).containsExactly("GetTable");

        Lake plain = aws.newLake();
        plain.run(Sales.TABLE);
        aws.lakeFormation.register(GlueData.DEFAULT_ACCOUNT, plain.schema(), "sales", Grant.ALL, HOUR);
        assertThat(aws.glueCalls(plain.schema(), () -> plain.assertFails("TABLE sales").hasStackTraceContaining("Status Code: 403"))).containsOnly("GetTable");
    }

    @Test
    void testSettingNeedsGlueAndS3()
    {
        assertThatThrownBy(() -> aws.runner.createCatalog(
                "misconfigured",
                "iceberg_mv",
                Map.of("mv.lake-formation.enabled", "true", "iceberg.catalog.type", "TESTING_FILE_METASTORE")))
                .hasStackTraceContaining("mv.lake-formation.enabled needs iceberg.catalog.type=glue");
        assertThatThrownBy(() -> aws.runner.createCatalog(
                "without_s3",
                "iceberg_mv",
                aws.onGlue(Map.of("mv.lake-formation.enabled", "true", "fs.s3.enabled", "false"))))
                .hasStackTraceContaining("mv.lake-formation.enabled needs fs.s3.enabled=true");
        assertThatThrownBy(() -> aws.runner.createCatalog(
                "mapped",
                "iceberg_mv",
                aws.onGlue(Map.of("mv.lake-formation.enabled", "true", "s3.security-mapping.enabled", "true"))))
                .hasStackTraceContaining("cannot be combined with s3.security-mapping.enabled");
    }

    private void register(String table, Grant grant, Duration credentialLife)
    {
        aws.lakeFormation.register(OTHER_ACCOUNT, lake.schema(), table, grant, credentialLife);
    }
}
