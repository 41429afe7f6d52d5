package io.trino.plugin.icebergmv.aws;

import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.time.Duration;
import java.util.List;

import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.NO_OP;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static org.assertj.core.api.Assertions.assertThat;

@EnabledIfEnvironmentVariable(named = "SPARK_JAVA", matches = ".+", disabledReason = "Set SPARK_JAVA and SPARK_CLASSPATH_FILE, as .ci/run does")
final class TestSpark
{
    private static final String MANY_SALES =
            "CREATE TABLE sales AS SELECT id, 's' || CAST(id % 20 AS varchar) AS shop, id % 7 AS amount FROM UNNEST(sequence(1, 35)) t(id)";
    private static final String ROWS = "SELECT id, shop, amount FROM sales WHERE amount <> 5";

    private static Spark spark;

    private final AwsServer aws = AwsServer.get();
    private final Lake lake = aws.newLake();

    @BeforeAll
    static void startSpark()
            throws IOException
    {
        spark = new Spark(AwsServer.get());
    }

    @AfterAll
    static void stopSpark()
    {
        spark.close();
    }

    @Test
    void testSparkReadsExactlyTheDeclaredColumnsAndRows()
    {
        lake.run(MANY_SALES);
        Lake.View totals = lake.createView("totals", "", Sales.QUERY);
        Lake.View version3 = lake.createView("version3", "format_version = 3, partitioning = ARRAY['bucket(shop, 2)']", ROWS);
        assertSparkReads("totals", Sales.QUERY);

        lake.run("DELETE FROM sales WHERE id IN (7, 21)", "UPDATE sales SET amount = 1000 WHERE id = 9", "INSERT INTO sales VALUES (5000, 's19', 1)");
        totals.refresh(GROUP_AGGREGATE);
        version3.refresh(ROW_BASED);
        assertSparkReads("totals", Sales.QUERY);
        assertSparkReads("version3", ROWS);

        String replacement = "SELECT amount, count(*) AS n, CAST(sum(id) AS decimal(12, 2)) AS ids, DATE '2024-02-29' AS day FROM sales GROUP BY amount";
        lake.run("ALTER MATERIALIZED VIEW totals RENAME TO renamed", "CREATE OR REPLACE MATERIALIZED VIEW renamed AS " + replacement);
        assertSparkReads("renamed", Sales.QUERY);
        lake.view("renamed", replacement).refreshFully("FIRST_REFRESH");
        assertSparkReads("renamed", replacement);
    }

    @Test
    void testSparkReadsRowLevelDeletes()
    {
        lake.run("CREATE TABLE sales AS SELECT a * 1000 + b AS id, 'shop' AS shop, b AS amount FROM UNNEST(sequence(0, 199)) x(a), UNNEST(sequence(0, 999)) y(b)");
        for (int version : List.of(2, 3)) {
            lake.run("CREATE MATERIALIZED VIEW v%s WITH (format_version = %1$s) AS %s".formatted(version, ROWS), "REFRESH MATERIALIZED VIEW v" + version);
        }
        lake.run("DELETE FROM sales WHERE id IN (7, 150000)", "UPDATE sales SET amount = 4000 WHERE id = 9");
        String totals = "SELECT count(*) AS n, sum(id * amount) AS total FROM ";
        for (String view : List.of("v2", "v3")) {
            lake.run("REFRESH MATERIALIZED VIEW " + view);
            lake.assertRows("SELECT count(*) > 0 FROM \"%s$files\" WHERE content = 1".formatted(view), "true");
            lake.assertRows(totals + "(" + ROWS + ")", inSpark(totals + "${schema}." + view).rows().getFirst());
        }
    }

    @ParameterizedTest
    @CsvSource({"copy-on-write, 2", "merge-on-read, 2", "merge-on-read, 3"})
    void testSparksWritesRefreshIncrementally(String mode, int version)
    {
        inSpark("CREATE TABLE ${schema}.sales (id int, shop string, amount int) USING iceberg TBLPROPERTIES " +
                "('format-version' = '%s', 'write.delete.mode' = '%s', 'write.update.mode' = '%2$s', 'write.merge.mode' = '%2$s')".formatted(version, mode));
        inSpark("INSERT INTO ${schema}.sales SELECT /*+ COALESCE(1) */ id, concat('s', id % 7), id % 11 FROM range(50)");
        Lake.View totals = lake.createView("totals", "", Sales.QUERY);
        Lake.View rows = lake.createView("kept", "", ROWS);
        for (String write : List.of(
                "DELETE FROM ${schema}.sales WHERE amount = 10",
                "UPDATE ${schema}.sales SET amount = amount + 100 WHERE id % 9 = 0",
                "MERGE INTO ${schema}.sales t USING (SELECT id * 20 AS id FROM range(4)) s ON t.id = s.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id, shop, amount) VALUES (s.id, 's1', 3)")) {
            inSpark(write);
            totals.refresh(GROUP_AGGREGATE);
        }
        rows.refresh(ROW_BASED);
        lake.assertRows("SELECT count(*) > 0 FROM \"sales$files\" WHERE content = 1", String.valueOf(mode.equals("merge-on-read")));
        compact("sales");
        totals.assertFresh();
    }

    @Test
    void testSparksMaintenanceOfAViewDoesNoHarm()
    {
        lake.run(Sales.TABLE);
        Lake.View view = lake.createView(Sales.QUERY);
        lake.run("INSERT INTO sales VALUES (6, 'd', 1), (7, 'a', 4)");
        view.refresh(GROUP_AGGREGATE);
        String location = aws.glue.data().table(lake.schema(), "mv").at("/StorageDescriptor/Location").asText();
        aws.s3.put(location + "/data/orphan.parquet", new byte[1]);

        compact("mv");
        inSpark("CALL system.expire_snapshots(table => '${schema}.mv', older_than => TIMESTAMP '2999-01-01 00:00:00')");
        aws.s3.age(location, Duration.ofDays(10));
        assertThat(inSpark("CALL system.remove_orphan_files(table => '${schema}.mv', prefix_listing => true)").rows()).contains(location + "/data/orphan.parquet");

        view.assertFresh();
        view.refresh(NO_OP);
        assertSparkReads("mv", Sales.QUERY);
        // These reach the groups that only the hidden branch holds
        lake.run("INSERT INTO sales VALUES (8, 'c', 1), (9, 'd', 2), (10, 'a', 3)");
        view.refresh(GROUP_AGGREGATE);
        assertSparkReads("mv", Sales.QUERY);

        inSpark("DELETE FROM ${schema}.mv WHERE shop = 'a'");
        view.refreshFully("VIEW_CHANGED_OUTSIDE");
    }

    private void compact(String table)
    {
        assertThat(inSpark("CALL system.rewrite_data_files(table => '${schema}.%s', options => map('rewrite-all', 'true'))".formatted(table)).rows().getFirst()).doesNotStartWith("0,");
    }

    private void assertSparkReads(String view, String query)
    {
        Spark.Result result = inSpark("SELECT * FROM ${schema}." + view);
        assertThat(result.columns()).isEqualTo(String.join(", ", lake.query(query).getColumnNames()));
        assertThat(result.rows()).isNotEmpty();
        lake.assertRows(query, result.rows().toArray(String[]::new));
    }

    private Spark.Result inSpark(String sql)
    {
        return spark.query(sql.replace("${schema}", lake.schema()));
    }
}
