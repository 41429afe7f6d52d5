package io.trino.server.mv;

import io.trino.Session;
import io.trino.filesystem.Location;
import io.trino.filesystem.memory.MemoryFileSystemCache;
import io.trino.plugin.icebergmv.testing.Harm;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.plugin.icebergmv.testing.ViewFiles;
import io.trino.plugin.icebergmv.view.FileFault;
import io.trino.testing.MaterializedResult;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;

import static io.trino.plugin.icebergmv.connector.ConnectorServices.service;
import static io.trino.server.mv.RewriteServer.runner;
import static io.trino.testing.TestingNames.randomNameSuffix;
import static io.trino.testing.TransactionBuilder.transaction;
import static io.trino.testing.assertions.Assert.assertEventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestDamagedViews
{
    private static final String QUERY = "SELECT shop, sum(amount) AS total FROM sales GROUP BY shop";
    private static final Map<String, String> FILES = Map.of("list", "snap-.*", "manifest", ".*-m\\d+\\.avro");

    private final String schema = "damage_" + randomNameSuffix();
    private final String location = "local:///%s/mv".formatted(schema);
    private final Client client = Client.inNewSchema(schema).with("query_rewrite_when_stale", "ALWAYS");

    @BeforeEach
    void createView()
    {
        client.run("CREATE TABLE sales AS SELECT x % 10 AS shop, x AS amount FROM UNNEST(sequence(1, 100)) t(x)");
        createView(QUERY);
    }

    @ParameterizedTest
    @CsvSource({"list, DELETE", "list, TRUNCATE", "manifest, DELETE", "manifest, TRUNCATE", "manifest, OVERWRITE"})
    void testManifestsCostNoQuery(String file, Harm harm)
    {
        client.assertUsedAs("FRESH", QUERY);
        harm.inflict(runner(), location, FILES.get(file));
        assertSetAsideAndRebuilt(QUERY);
    }

    @Test
    void testManifestOfHiddenRowsCostsNoQuery()
    {
        String query = QUERY + " HAVING sum(amount) > 500";
        createView(query);
        Object visible = client.run("SELECT snapshot_id FROM \"mv$refs\" WHERE name = 'main'").getOnlyValue();
        Harm.DELETE.inflict(runner(), location, "snap-(?!%s).*".formatted(visible));
        client.assertUsedAs("FRESH", query);
        client.run("INSERT INTO sales VALUES (1, 100)");
        assertSetAsideAndRebuilt(query);
    }

    @ParameterizedTest
    @CsvSource({"DELETE, true", "TRUNCATE, false", "OVERWRITE_START, false"})
    void testDataFileCostsOneQuery(Harm harm, boolean isStale)
    {
        if (isStale) {
            client.run("INSERT INTO sales VALUES (1, 100)");
        }
        harm.inflict(runner(), location, ".*\\.parquet");
        assertThatThrownBy(() -> client.run(QUERY)).hasMessageContaining("Materialized view %s.mv cannot be read", schema);
        assertSetAsideAndRebuilt(QUERY);
    }

    @Test
    void testDeleteFileCostsOneQuery()
    {
        client.run("INSERT INTO sales VALUES (1, 100)");
        client.with("refresh_policy", "INCREMENTAL").with("small_view_rows", "0").run("REFRESH MATERIALIZED VIEW mv");
        String deletes = (String) client.run("SELECT file_path FROM \"mv$files\" WHERE content = 1").getOnlyValue();
        Harm.DELETE.inflict(runner(), location, FileFault.fileName(deletes));
        assertThatThrownBy(() -> client.run(QUERY)).hasMessageContaining("Materialized view %s.mv cannot be read", schema);
        assertSetAsideAndRebuilt(QUERY);
    }

    @Test
    void testAvroFileThatEndsBetweenBlocksCostsOneQuery()
    {
        client.createView("mv", "WITH (location = '%s', format = 'AVRO')".formatted(location), QUERY);
        Harm.DROP_AVRO_BLOCKS.inflict(runner(), location, "\\d{8}_.*\\.avro");
        assertThatThrownBy(() -> client.run(QUERY)).hasMessageContaining("Materialized view %s.mv cannot be read", schema);
        assertSetAsideAndRebuilt(QUERY);

        client.run("INSERT INTO sales VALUES (1, 100)");
        client.with("refresh_policy", "INCREMENTAL").with("small_view_rows", "0").run("REFRESH MATERIALIZED VIEW mv");
        String deletes = (String) client.run("SELECT file_path FROM \"mv$files\" WHERE content = 1").getOnlyValue();
        Harm.DROP_AVRO_BLOCKS.inflict(runner(), location, FileFault.fileName(deletes));
        assertThatThrownBy(() -> client.run(QUERY)).hasMessageContaining("Materialized view %s.mv cannot be read", schema);
        client.assertRejected("DAMAGED", QUERY);
    }

    @Test
    void testLostFileThatASourceNoLongerUsesCostsOneQuery()
    {
        client.run("INSERT INTO sales VALUES (1, 1000)");
        client.run("REFRESH MATERIALIZED VIEW mv");
        String file = (String) client.run("SELECT \"$path\" FROM sales WHERE amount = 1000").getOnlyValue();
        client.run("DELETE FROM sales WHERE amount = 1000");
        client.run("ALTER TABLE sales EXECUTE optimize");
        Harm.DELETE.inflict(runner(), Location.of(file).parentDirectory().toString(), FileFault.fileName(file));
        MaterializedResult expected = client.runOnBaseTables(QUERY);

        assertThatThrownBy(() -> client.run(QUERY)).hasMessageContaining(FileFault.fileName(file));
        client.assertRejected("DAMAGED", QUERY).assertSameAs(expected, QUERY);
        client.with("refresh_policy", "FULL").run("REFRESH MATERIALIZED VIEW mv");
        client.assertUsedAs("FRESH", QUERY);
    }

    @Test
    void testLateReaderOfADroppedViewLeavesItsSuccessorInUse()
    {
        Session plain = Session.builder(LakeQueryRunner.session()).setSchema(schema).build();
        transaction(runner().getTransactionManager(), runner().getPlannerContext().getMetadata(), runner().getAccessControl()).execute(plain, session -> {
            Client reader = new Client(session);
            reader.run("SHOW CREATE MATERIALIZED VIEW mv");
            client.run("DROP MATERIALIZED VIEW mv");
            createView(QUERY);
            service(runner(), MemoryFileSystemCache.class).flushCache();
            reader.ask("TABLE mv").assertSameAs(client.runOnBaseTables(QUERY), "the dropped view");
        });
        client.assertUsedAs("FRESH", QUERY);
    }

    @Test
    void testStatisticsAndMetadataFilesCostNoQuery()
    {
        Harm.DELETE.inflict(runner(), location, ".*\\.stats");
        client.assertUsedAs("FRESH", QUERY);
        Harm.DELETE.inflict(runner(), location, ".*\\.metadata\\.json");
        client.assertRejected("DAMAGED", QUERY).assertSameAs(client.runOnBaseTables(QUERY), QUERY);
        createView(QUERY);
        client.assertUsedAs("FRESH", QUERY);
    }

    @Test
    void testDropSparesItsReadersAndANewViewInItsPlace()
    {
        Path directory = LakeQueryRunner.warehouse(runner()).resolve(schema + "/mv");
        Set<Path> oldFiles = ViewFiles.under(directory);
        MaterializedResult expected = client.runOnBaseTables(QUERY);
        Session plain = Session.builder(LakeQueryRunner.session()).setSchema(schema).build();
        transaction(runner().getTransactionManager(), runner().getPlannerContext().getMetadata(), runner().getAccessControl()).execute(plain, session -> {
            Client reader = new Client(session);
            assertThat(reader.ask(QUERY).viewsUsed()).containsExactly("mv");

            client.run("DROP MATERIALIZED VIEW mv");
            createView(QUERY);
            client.run("DROP MATERIALIZED VIEW mv");
            createView(QUERY);
            assertThat(oldFiles).allMatch(Files::exists);
            reader.ask("TABLE mv").assertSameAs(expected, "the dropped view");
        });
        assertEventually(() -> assertThat(oldFiles).noneMatch(Files::exists));
        service(runner(), MemoryFileSystemCache.class).flushCache();
        client.assertUsedAs("FRESH", QUERY);
    }

    @Test
    void testSchemaIsDroppedUnderARewrittenQuery()
    {
        Client elsewhere = Client.inNewSchema(schema + "_views");
        String query = QUERY.replace("sales", schema + ".sales");
        client.run("DROP MATERIALIZED VIEW mv");
        elsewhere.createView("mv", query);
        client.assertUsedAs("FRESH", query);

        // The last reading of the clock comes after the view is opened
        AtomicInteger readings = new AtomicInteger();
        LongSupplier counting = () -> {
            readings.incrementAndGet();
            return 0;
        };
        RewriteServer.withClock(counting, () -> client.run(query));
        LongSupplier dropping = () -> {
            if (readings.decrementAndGet() == 0) {
                elsewhere.run("DROP SCHEMA %s_views CASCADE".formatted(schema));
                service(runner(), MemoryFileSystemCache.class).flushCache();
            }
            return 0;
        };
        RewriteServer.withClock(dropping, () -> client.assertUsedAs("FRESH", query));
        assertThat(client.run("SHOW SCHEMAS").getOnlyColumnAsSet()).doesNotContain(schema + "_views");
    }

    private void createView(String query)
    {
        client.createView("mv", "WITH (location = '%s')".formatted(location), query);
    }

    private void assertSetAsideAndRebuilt(String query)
    {
        MaterializedResult expected = client.runOnBaseTables(query);
        client.assertRejected("DAMAGED", query).assertSameAs(expected, query);
        client.ask("TABLE mv").assertSameAs(expected, "by name");
        assertThat((String) client.run("SELECT freshness || reason FROM system.mv_freshness WHERE schema_name = '%s'".formatted(schema)).getOnlyValue())
                .startsWith("STALE")
                .contains("set aside");
        client.run("REFRESH MATERIALIZED VIEW mv");
        client.assertUsedAs("FRESH", query);
    }
}
