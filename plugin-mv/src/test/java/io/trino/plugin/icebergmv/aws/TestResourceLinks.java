package io.trino.plugin.icebergmv.aws;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.schedule.Timetable;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.spi.connector.SchemaTableName;
import org.junit.jupiter.api.Test;

import java.util.List;

import static io.trino.plugin.icebergmv.aws.AwsServer.OTHER_ACCOUNT;
import static io.trino.plugin.icebergmv.connector.ConnectorServices.service;
import static io.trino.plugin.icebergmv.testing.aws.GlueData.DEFAULT_ACCOUNT;
import static org.assertj.core.api.Assertions.assertThat;

final class TestResourceLinks
{
    private static final String REFUSAL = "is reached through a Glue resource link";

    private final AwsServer aws = AwsServer.get();

    @Test
    void testTableLinks()
    {
        Lake producer = produce(aws.newLake());
        Lake consumer = aws.newLake();
        Runnable checkUntouched = watch(producer, DEFAULT_ACCOUNT);
        for (String link : List.of("mv", "second")) {
            aws.glue.data().linkTable(consumer.schema(), link, DEFAULT_ACCOUNT, producer.schema(), "mv");
        }
        for (String link : List.of("sales", "third")) {
            aws.glue.data().linkTable(consumer.schema(), link, DEFAULT_ACCOUNT, producer.schema(), "sales");
        }

        assertOnlyReadable(consumer);
        consumer.assertFails("ALTER TABLE sales RENAME TO renamed").hasMessageContaining(REFUSAL);
        consumer.run(
                "CREATE MATERIALIZED VIEW above AS SELECT total + 1 AS total FROM mv",
                "CALL system.refresh_materialized_view('${schema}', 'above', false, true)");
        consumer.assertRows("TABLE above", "8");

        consumer.run("DROP MATERIALIZED VIEW mv", "DROP TABLE sales");
        consumer.assertRows("SHOW TABLES", "above", "second", "third");
        consumer.run("DROP SCHEMA ${schema} CASCADE");
        checkUntouched.run();

        // A link that keeps a renamed view's old name looks like a rename that was cut short
        producer.run("ALTER MATERIALIZED VIEW mv RENAME TO renamed");
        aws.glue.data().linkTable(producer.schema(), "mv", DEFAULT_ACCOUNT, producer.schema(), "renamed");
        producer.run("REFRESH MATERIALIZED VIEW renamed");
        producer.assertRows("TABLE mv", "7");
        producer.run("DROP SCHEMA ${schema} CASCADE");
    }

    @Test
    void testLinkToADatabaseOfTheSameNameInAnotherAccount()
    {
        Lake producer = produce(aws.newLake(aws.governedCatalog()));
        Lake consumer = producer.in("lake");
        Runnable checkUntouched = watch(producer, OTHER_ACCOUNT);
        consumer.run("CREATE SCHEMA ${schema}", "DROP SCHEMA ${schema}");
        aws.glue.data().linkDatabase(consumer.schema(), OTHER_ACCOUNT, producer.schema());

        assertOnlyReadable(consumer);
        consumer.assertFails("DROP MATERIALIZED VIEW mv").hasMessageContaining(REFUSAL);
        consumer.assertFails("CREATE MATERIALIZED VIEW other AS SELECT 1 AS x").hasMessageContaining(REFUSAL);

        consumer.run("DROP SCHEMA ${schema} CASCADE");
        consumer.assertRows("SHOW SCHEMAS LIKE '${schema}'");
        checkUntouched.run();
        producer.run("DROP SCHEMA ${schema} CASCADE");
    }

    private static Lake produce(Lake producer)
    {
        producer.run(
                "CREATE TABLE sales AS SELECT 7 AS amount",
                "CREATE MATERIALIZED VIEW mv AS SELECT sum(amount) AS total FROM sales",
                "REFRESH MATERIALIZED VIEW mv",
                "ALTER MATERIALIZED VIEW mv SET PROPERTIES refresh_interval = '100d'");
        return producer;
    }

    private void assertOnlyReadable(Lake consumer)
    {
        consumer.assertRows("TABLE mv", "7");
        consumer.assertRows("SELECT DISTINCT freshness FROM system.mv_freshness WHERE schema_name = '${schema}'", "UNKNOWN");
        SchemaTableName link = new SchemaTableName(consumer.schema(), "mv");
        assertThat(service(aws.runner, Timetable.class).schedule(link)).isEmpty();
        assertThat(service(aws.runner, ViewDirectory.class).find(link).orElseThrow().definition().settings().queryRewrite()).isFalse();

        List<String> writes = List.of(
                "REFRESH MATERIALIZED VIEW mv",
                "CALL system.refresh_materialized_view('${schema}', 'mv')",
                "CREATE OR REPLACE MATERIALIZED VIEW mv AS SELECT 1 AS x",
                "ALTER MATERIALIZED VIEW mv RENAME TO renamed",
                "ALTER MATERIALIZED VIEW mv SET PROPERTIES format = 'ORC'",
                "COMMENT ON COLUMN mv.total IS 'changed'");
        writes.forEach(statement -> consumer.assertFails(statement).hasMessageContaining(REFUSAL));
    }

    /**
     * @return checks that the view's entry and all of the schema's files are as they are now
     */
    private Runnable watch(Lake producer, String account)
    {
        String location = "s3://lake/warehouse/%s.db/".formatted(producer.schema());
        List<String> files = aws.s3.objects(location);
        ObjectNode entry = aws.glue.data().table(account, producer.schema(), "mv");
        return () -> {
            assertThat(aws.s3.objects(location)).isNotEmpty().isEqualTo(files);
            assertThat(aws.glue.data().table(account, producer.schema(), "mv")).isEqualTo(entry);
        };
    }
}
