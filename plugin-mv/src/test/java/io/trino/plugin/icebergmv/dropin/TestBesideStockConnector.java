package io.trino.plugin.icebergmv.dropin;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableSortedMultiset;
import com.google.common.collect.Multiset;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.trino.Session;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.aws.GlueStandIn;
import io.trino.spi.QueryId;
import io.trino.testing.AbstractTestQueryFramework;
import io.trino.testing.MaterializedResult;
import io.trino.testing.MaterializedRow;
import io.trino.testing.QueryRunner;
import io.trino.tracing.TrinoAttributes;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

import java.util.ArrayList;
import java.util.List;

import static io.trino.plugin.icebergmv.testing.LakeQueryRunner.CATALOG;
import static io.trino.plugin.icebergmv.testing.LakeQueryRunner.warehouse;
import static io.trino.plugin.icebergmv.testing.aws.GlueQueryRunners.STOCK_CATALOG;
import static io.trino.plugin.icebergmv.testing.aws.GlueQueryRunners.addStockCatalog;
import static io.trino.plugin.icebergmv.testing.aws.GlueQueryRunners.glueCatalog;
import static io.trino.plugin.icebergmv.testing.aws.GlueQueryRunners.onGlue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.SAME_THREAD;

/**
 * This connector and Trino's own, in one server and on one Glue.
 */
@Execution(SAME_THREAD)
final class TestBesideStockConnector
        extends AbstractTestQueryFramework
{
    private static final List<String> STATEMENTS_ON_PLAIN_TABLES = List.of(
            "CREATE TABLE items (id bigint, kind varchar) WITH (partitioning = ARRAY['kind'])",
            "INSERT INTO items VALUES (1, 'a'), (2, 'a'), (3, 'b')",
            "CREATE TABLE kinds AS SELECT 'a' AS kind",
            "SELECT * FROM items",
            "SELECT count(*) FROM items WHERE kind = 'a'",
            "SELECT id FROM items JOIN kinds USING (kind)",
            "SELECT id FROM items FOR VERSION AS OF 'main'",
            "UPDATE items SET id = 4 WHERE id = 1",
            "DELETE FROM items WHERE kind = 'b'",
            "MERGE INTO items i USING kinds k ON i.kind = k.kind WHEN MATCHED THEN UPDATE SET id = id + 1",
            "SELECT operation FROM \"items$snapshots\"",
            "SELECT record_count FROM \"items$partitions\"",
            "SHOW STATS FOR items",
            "ANALYZE items",
            "ALTER TABLE items EXECUTE optimize",
            "ALTER TABLE items ADD COLUMN note varchar",
            "ALTER TABLE items SET PROPERTIES format = 'ORC'",
            "COMMENT ON TABLE items IS 'for sale'",
            "CREATE VIEW ids AS SELECT id FROM items",
            "SELECT * FROM ids",
            "DESCRIBE items",
            "SHOW TABLES",
            "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = '${schema}'",
            "SELECT table_name, comment FROM system.metadata.table_comments WHERE catalog_name = '${catalog}' AND schema_name = '${schema}'",
            "CREATE OR REPLACE TABLE kinds AS SELECT 'b' AS kind",
            "TRUNCATE TABLE kinds",
            "ALTER TABLE kinds RENAME TO sorts",
            "DROP VIEW ids",
            "DROP TABLE sorts");

    private GlueStandIn glue;

    @Override
    protected QueryRunner createQueryRunner()
            throws Exception
    {
        glue = new GlueStandIn();
        // A poll's calls would be counted against whichever statement was running
        QueryRunner runner = onGlue(glue).keepSpans().addLakeProperty("mv.poll-interval", "1d").build();
        addStockCatalog(runner, glueCatalog(glue, warehouse(runner)));
        return runner;
    }

    @Test
    void testPlainTablesGiveTheSameResultsForTheSameCalls()
    {
        assertUpdate("CREATE SCHEMA of_" + CATALOG);
        assertUpdate("CREATE SCHEMA of_" + STOCK_CATALOG);
        SoftAssertions softly = new SoftAssertions();
        List<String> observed = new ArrayList<>();
        for (String statement : STATEMENTS_ON_PLAIN_TABLES) {
            Trace stock = trace(STOCK_CATALOG, statement);
            Trace ours = trace(CATALOG, statement);
            softly.assertThat(ours.rows()).as(statement).containsExactlyInAnyOrderElementsOf(stock.rows());
            softly.assertThat(ours.glueCalls().toString()).as(statement).isEqualTo(stock.glueCalls().toString());
            softly.assertThat(ours.fileCalls().toString()).as(statement).isEqualTo(stock.fileCalls().toString());
            observed.addAll(stock.glueCalls());
            observed.addAll(stock.fileCalls());
        }
        softly.assertAll();
        assertThat(observed).contains("GetTable", "UpdateTable", "InputFile.newInput", "OutputFile.create");
    }

    @Test
    void testPhasesAreInTheTraceOfTheirQuery()
    {
        Lake lake = new Lake(getQueryRunner());
        lake.run(
                "CREATE TABLE numbers AS SELECT x * 1000 + y AS number FROM UNNEST(sequence(1, 1000)) a(x), UNNEST(sequence(1, 1000)) b(y)",
                "CREATE MATERIALIZED VIEW total GRACE PERIOD INTERVAL '0' SECOND AS SELECT sum(number) AS total FROM numbers",
                "REFRESH MATERIALIZED VIEW total",
                "INSERT INTO numbers VALUES 1");
        lake.set("refresh_policy", "INCREMENTAL");

        assertThat(phases(lake, "TABLE total")).containsExactly("mv.inspect", "mv.backlog", "mv.derive", "mv.print");
        assertThat(phases(lake, "REFRESH MATERIALIZED VIEW total"))
                .containsExactly("mv.inspect", "mv.backlog", "mv.derive", "mv.print", "mv.stage", "mv.commit", "mv.upkeep");
        assertThat(phases(lake, "TABLE total")).isEmpty();
    }

    private List<String> phases(Lake lake, String statement)
    {
        QueryId queryId = getQueryRunner().executeWithPlan(lake.session(), statement).queryId();
        String traceId = getQueryRunner().getCoordinator().getQueryManager().getQuerySession(queryId).getQuerySpan().getSpanContext().getTraceId();
        return getQueryRunner().getSpans().stream()
                .filter(span -> span.getName().startsWith("mv.") && span.getTraceId().equals(traceId))
                .filter(span -> "total".equals(span.getAttributes().get(TrinoAttributes.TABLE)))
                .map(SpanData::getName)
                .toList();
    }

    @Test
    void testSameSessionAndTableProperties()
    {
        for (String table : List.of("table_properties", "schema_properties", "column_properties", "analyze_properties", "materialized_view_properties")) {
            String names = "SELECT property_name, type FROM system.metadata." + table + " WHERE catalog_name = '%s'";
            assertThat(query(names.formatted(CATALOG))).containsAll(names.formatted(STOCK_CATALOG));
        }
        assertThat(sessionProperties(CATALOG)).containsAll(sessionProperties(STOCK_CATALOG));
    }

    @Test
    void testStockReadsExactlyTheDeclaredColumnsAndRows()
    {
        try (SalesJob job = new SalesJob(getQueryRunner())) {
            String throughStock = "%s.%s.summary".formatted(STOCK_CATALOG, job.schema());
            assertQueryReturnsEmptyResult("TABLE " + throughStock);
            job.assertRefresh("FULL_RECOMPUTE");
            job.assertHoldsTheResult(throughStock);
            for (int round = 0; round < 2; round++) {
                job.changeSources();
                job.assertRefresh("GROUP_AGGREGATE");
                job.assertHoldsTheResult(throughStock);
            }

            job.run("ALTER MATERIALIZED VIEW summary RENAME TO renamed");
            String renamed = throughStock.replace("summary", "renamed");
            job.assertHoldsTheResult(renamed);

            job.run("CREATE OR REPLACE MATERIALIZED VIEW renamed AS SELECT count(*) AS customers FROM customer");
            job.assertHoldsTheResult(renamed);
            job.run("REFRESH MATERIALIZED VIEW renamed");
            assertThat(query("SELECT * FROM " + renamed)).matches("VALUES BIGINT '1500'");
        }
    }

    @Test
    void testCompactionByStockIsHarmless()
    {
        try (SalesJob job = new SalesJob(getQueryRunner())) {
            job.assertRefresh("FULL_RECOMPUTE");
            job.changeSources();
            job.assertRefresh("GROUP_AGGREGATE");
            for (String procedure : List.of("optimize", "expire_snapshots(retention_threshold => '0s')", "remove_orphan_files(retention_threshold => '0s')")) {
                job.run("ALTER TABLE %s.%s.summary EXECUTE %s".formatted(STOCK_CATALOG, job.schema(), procedure));
            }
            job.assertRefresh("NO_OP");
            job.changeSources();
            job.run("REFRESH MATERIALIZED VIEW summary");
            job.assertHoldsTheResult("summary");
        }
    }

    @Test
    void testViewIsOneOrdinaryGlueEntry()
    {
        try (SalesJob job = new SalesJob(getQueryRunner())) {
            job.run("COMMENT ON COLUMN summary.latest IS 'Two\nlines, and long: %s'".formatted("東".repeat(100)));
            job.assertRefresh("FULL_RECOMPUTE");

            assertQuery("SHOW TABLES FROM %s.%s".formatted(STOCK_CATALOG, job.schema()), "VALUES 'customer', 'orders', 'summary'");
            JsonNode entry = glue.data().table(job.schema(), "summary");
            assertThat(entry.path("TableType").asText()).isEqualTo("EXTERNAL_TABLE");
            assertThat(entry.at("/Parameters/table_type").asText()).isEqualTo("ICEBERG");
            assertThat(entry.at("/Parameters/metadata_location").asText()).startsWith(entry.at("/StorageDescriptor/Location").asText() + "/metadata/");
            assertThat(entry.at("/StorageDescriptor/Columns").valueStream().map(column -> column.path("Name").asText() + " " + column.path("Type").asText()))
                    .containsExactly("custkey bigint", "nationkey bigint", "orders bigint", "mean_price decimal(12,2)", "latest date");
            assertThat(glue.data().keptVersions(job.schema(), "summary")).isEqualTo(1);
        }
    }

    private List<String> sessionProperties(String catalog)
    {
        return computeActual("SHOW SESSION LIKE '%s.%%'".formatted(catalog)).getMaterializedRows().stream()
                .map(row -> row.toString().replaceFirst(catalog + "\\.", ""))
                .toList();
    }

    private Trace trace(String catalog, String statement)
    {
        String schema = "of_" + catalog;
        Session session = Session.builder(getSession()).setCatalog(catalog).setSchema(schema).build();
        List<MaterializedResult> results = new ArrayList<>();
        Multiset<String> glueCalls = glue.callsDuring(() -> results.add(
                computeActual(session, statement.replace("${catalog}", catalog).replace("${schema}", schema))));
        List<String> fileCalls = getQueryRunner().getSpans().stream()
                .map(SpanData::getName)
                .filter(name -> name.matches("(FileSystem|InputFile|OutputFile|Input)\\..*"))
                .toList();
        return new Trace(results.getFirst().getMaterializedRows(), glueCalls, ImmutableSortedMultiset.copyOf(fileCalls));
    }

    private record Trace(List<MaterializedRow> rows, Multiset<String> glueCalls, Multiset<String> fileCalls) {}
}
