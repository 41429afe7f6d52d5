package io.trino.plugin.icebergmv.catalog;

import io.trino.filesystem.memory.MemoryFileSystemCache;
import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Harm;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Lake.View;
import io.trino.plugin.icebergmv.testing.aws.GlueError;
import io.trino.plugin.icebergmv.testing.aws.GlueFault;
import io.trino.plugin.icebergmv.testing.aws.Injection;
import io.trino.plugin.icebergmv.testing.aws.S3StandIn;
import io.trino.plugin.icebergmv.testing.aws.S3StandIn.Outage;
import io.trino.plugin.icebergmv.view.Damage;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Snapshot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;

import static io.trino.plugin.icebergmv.connector.ConnectorServices.service;
import static io.trino.plugin.icebergmv.incremental.Technique.APPEND_ONLY;
import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.NO_OP;
import static io.trino.plugin.icebergmv.testing.GlueLake.GLUE;
import static io.trino.plugin.icebergmv.testing.GlueLake.S3;
import static io.trino.plugin.icebergmv.testing.GlueLake.server;
import static io.trino.plugin.icebergmv.testing.Harm.DELETE;
import static io.trino.plugin.icebergmv.testing.Harm.OVERWRITE;
import static io.trino.plugin.icebergmv.testing.ViewFiles.assertRecovers;
import static io.trino.plugin.icebergmv.testing.aws.GlueCall.callTo;
import static io.trino.testing.assertions.Assert.assertEventually;
import static org.apache.iceberg.TableProperties.DEFAULT_WRITE_METRICS_MODE;
import static org.assertj.core.api.Assertions.assertThat;

final class TestLostFiles
{
    private static final String QUERY = "SELECT shop, sum(amount) AS total FROM sales GROUP BY shop";
    private static final String MANIFESTS = ".*\\.avro";
    private static final String DATA = ".*\\.parquet";

    @RegisterExtension
    final GlueLake fixture = new GlueLake();
    private final Lake lake = fixture.lake();

    @Test
    void testRefreshOfFreshViewFindsWhatTheCacheHides()
    {
        View totals = lake.createView("totals", "", QUERY);
        View above = lake.createView("above", "", "SELECT sum(total) AS total FROM totals");
        DELETE.inflictBehindCache(server(), location("totals"), MANIFESTS);

        totals.refreshFully("STORED_ROWS_DAMAGED");
        assertRecovers(lake, "totals", QUERY);
        above.refreshFully("SNAPSHOT_EXPIRED");
    }

    @Test
    void testManifestListThatLacksAManifest()
            throws IOException
    {
        String query = "SELECT amount FROM sales";
        View rows = lake.createView("amounts", "", query);
        lake.run("INSERT INTO sales VALUES ('c', 300)");
        rows.refresh(APPEND_ONLY);

        // It stays well formed, as a list does that is cut between two of its blocks
        BaseTable table = lake.table("amounts");
        Snapshot current = table.currentSnapshot();
        table.io().deleteFile(current.manifestListLocation());
        try (InputStream shorter = table.io().newInputFile(table.snapshot(current.parentId()).manifestListLocation()).newStream();
                OutputStream list = table.io().newOutputFile(current.manifestListLocation()).create()) {
            shorter.transferTo(list);
        }
        service(server(), MemoryFileSystemCache.class).flushCache();

        rows.refreshFully("STORED_ROWS_DAMAGED");
    }

    @Test
    void testFullRefreshNeedsNoManifest()
    {
        View totals = lake.createView("totals", "", QUERY + " HAVING sum(amount) > 5");
        OVERWRITE.inflict(server(), location("totals"), MANIFESTS);
        lake.run("CALL system.refresh_materialized_view('${schema}', 'totals', true)", "INSERT INTO sales VALUES ('a', 10)");
        totals.refresh(GROUP_AGGREGATE);

        DELETE.inflict(server(), location("totals"), MANIFESTS);
        lake.run("CREATE OR REPLACE MATERIALIZED VIEW totals AS " + QUERY);
        assertRecovers(lake, "totals", QUERY);
    }

    @Test
    void testIncrementalRefreshMeetsLostFile()
    {
        View totals = lake.createView("totals", "", QUERY);
        lake.run("INSERT INTO sales VALUES ('a', 1)");
        DELETE.inflict(server(), location("totals"), DATA);
        lake.assertFails("REFRESH MATERIALIZED VIEW totals").hasMessageContaining("Materialized view %s.totals cannot be read", lake.schema());
        totals.assertStale("is lost");
        totals.refreshFully("STORED_ROWS_DAMAGED");

        lake.run("INSERT INTO sales VALUES ('a', 1)");
        OVERWRITE.inflict(server(), location("totals"), DATA);
        lake.run("CALL system.refresh_materialized_view('${schema}', 'totals')");
        totals.assertHistory("state, reason_code", "SUCCEEDED, STORED_ROWS_DAMAGED");
        assertRecovers(lake, "totals", QUERY);
    }

    @Test
    void testLostFileOfEarlierRowsLeavesTheViewInUse()
    {
        View totals = lake.createView("totals", "", QUERY);
        View above = lake.createView("above", "", "SELECT sum(total) AS total FROM totals");
        DELETE.inflict(server(), location("totals"), DATA);
        lake.run("INSERT INTO sales VALUES ('a', 1)", "CALL system.refresh_materialized_view('${schema}', 'totals', true)");

        lake.run("CALL system.refresh_materialized_view('${schema}', 'above')");
        above.assertHistory("state, reason_code", "SUCCEEDED, SNAPSHOT_EXPIRED");
        lake.assertRows("TABLE above", "22");
        totals.assertFresh();
    }

    @Test
    void testLostFileOfTaggedRowsDoesNotStopTheViewAbove()
    {
        lake.createView("totals", "", QUERY);
        View above = lake.createView("above", "", "SELECT sum(total) AS total FROM totals");
        BaseTable table = lake.table("totals");
        table.manageSnapshots().createTag("kept", table.currentSnapshot().snapshotId()).commit();
        DELETE.inflict(server(), location("totals"), DATA);
        lake.run("INSERT INTO sales VALUES ('a', 1)", "CALL system.refresh_materialized_view('${schema}', 'totals', true)");

        for (int attempt = 0; attempt < 2; attempt++) {
            lake.assertFails("REFRESH MATERIALIZED VIEW above").hasMessageContaining("is lost");
        }
        assertEventually(() -> lake.assertRows(
                "SELECT technique, reason_code FROM system.mv_refresh_history WHERE schema_name = '${schema}' AND state = 'FAILED'",
                "GROUP_AGGREGATE, MATERIALIZED_VIEW_FILE_LOST",
                "GROUP_AGGREGATE, MATERIALIZED_VIEW_FILE_LOST"));
        above.refreshFully("INCREMENTAL_FAILED");
    }

    @ParameterizedTest
    @EnumSource(names = {"DELETE", "OVERWRITE"})
    void testLargeManifestThatWasSoundBefore(Harm harm)
    {
        String query = "SELECT x, array_join(transform(sequence(1, 1500), y -> to_base64(md5(to_utf8(format('%s %s', x, y))))), '') AS text FROM numbers";
        lake.run("CREATE TABLE numbers AS SELECT x FROM UNNEST(sequence(1, 25)) t(x)");
        lake.spareStages();
        lake.set("orc_string_statistics_limit", "100kB");
        lake.run("CREATE MATERIALIZED VIEW texts WITH (format = 'ORC', partitioning = ARRAY['x']) AS " + query);
        // Whole values as bounds make a large manifest of few files
        lake.table("texts").updateProperties().set(DEFAULT_WRITE_METRICS_MODE, "full").commit();
        lake.run("REFRESH MATERIALIZED VIEW texts");
        BaseTable table = lake.table("texts");
        assertThat(table.currentSnapshot().allManifests(table.io())).anyMatch(manifest -> manifest.length() > Manifests.MAX_REREAD_BYTES);
        String sum = "SELECT sum(x) FROM texts";
        lake.assertRows(sum, "325");

        harm.inflict(server(), location("texts"), ".*-m\\d+\\.avro");
        if (harm == OVERWRITE) {
            lake.assertFails(sum);
        }
        lake.assertRows(sum, "325");
        lake.view("texts", query).assertStale("set aside");
    }

    @Test
    void testMarkIsCommittedOrElseRemembered()
    {
        lake.run("CREATE MATERIALIZED VIEW totals AS " + QUERY, "REFRESH MATERIALIZED VIEW totals");
        View totals = lake.view("totals", QUERY);
        DELETE.inflict(server(), location("totals"), MANIFESTS);
        lake.assertSameRows("TABLE totals", QUERY);
        assertThat(Damage.causeIn(lake.table("totals").operations().current())).get().asString().contains("is lost");
        totals.refreshFully("STORED_ROWS_DAMAGED");

        DELETE.inflict(server(), location("totals"), DATA);
        try (Injection _ = GLUE.injectOnce(callTo("UpdateTable", "totals"), GlueFault.fail(GlueError.accessDenied()))) {
            lake.assertFails("TABLE totals").hasMessageContaining("is lost");
            totals.assertStale("set aside");
        }
        assertThat(Damage.causeIn(lake.table("totals").operations().current())).isEmpty();
        lake.assertSameRows("TABLE totals", QUERY);
        totals.refreshFully("STORED_ROWS_DAMAGED");
        totals.assertFresh();
    }

    @Test
    void testFaultOfTheStorageSetsNothingAside()
    {
        View totals = lake.createView("totals", "location = 's3://lake/${schema}/totals'", QUERY);
        for (String suffix : List.of(".avro", ".parquet")) {
            Predicate<S3StandIn.Request> files = request -> request.path().contains(lake.schema()) && request.path().endsWith(suffix);
            for (Supplier<Outage> fault : List.<Supplier<Outage>>of(() -> S3.refuse(files), () -> S3.fail(files))) {
                service(server(), MemoryFileSystemCache.class).flushCache();
                try (Outage _ = fault.get()) {
                    lake.assertFails("TABLE totals").hasMessageNotContaining("rebuild");
                }
                totals.assertFresh();
            }
        }
        totals.refresh(NO_OP);
    }

    private String location(String view)
    {
        return lake.table(view).location();
    }
}
