package io.trino.plugin.icebergmv.refresh;

import com.google.common.base.Stopwatch;
import com.google.common.math.Quantiles;
import io.airlift.log.Logger;
import io.airlift.units.Duration;
import io.trino.Session;
import io.trino.plugin.iceberg.IcebergConfig;
import io.trino.plugin.iceberg.IcebergFileSystemFactory;
import io.trino.plugin.icebergmv.catalog.BackgroundSession;
import io.trino.plugin.icebergmv.catalog.OpenReads;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.catalog.ViewStore;
import io.trino.plugin.icebergmv.changes.LiveFile;
import io.trino.plugin.icebergmv.refresh.commit.AbandonedFiles;
import io.trino.plugin.icebergmv.refresh.commit.Upkeep;
import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Lake.View;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.plugin.icebergmv.testing.ViewFiles;
import io.trino.plugin.icebergmv.testing.aws.GlueError;
import io.trino.plugin.icebergmv.testing.aws.GlueFault;
import io.trino.plugin.icebergmv.testing.aws.Injection;
import io.trino.plugin.icebergmv.testing.aws.S3StandIn.Outage;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshHistory;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.SchemaTableName;
import io.trino.testing.MaterializedResult;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

import static io.trino.plugin.icebergmv.connector.ConnectorServices.service;
import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.testing.GlueLake.GLUE;
import static io.trino.plugin.icebergmv.testing.GlueLake.S3;
import static io.trino.plugin.icebergmv.testing.GlueLake.server;
import static io.trino.plugin.icebergmv.testing.ViewFiles.assertRecovers;
import static io.trino.plugin.icebergmv.testing.aws.GlueCall.callTo;
import static io.trino.testing.TransactionBuilder.transaction;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * For the long run, set {@code -Dupkeep.refreshes=500}.
 */
final class TestUpkeep
{
    private static final Logger log = Logger.get(TestUpkeep.class);

    private static final int REFRESHES = Integer.getInteger("upkeep.refreshes", 24);
    private static final String QUERY = "SELECT shop, sum(amount) AS total FROM sales GROUP BY shop HAVING sum(amount) % 3 <> 0";

    @RegisterExtension
    final GlueLake fixture = new GlueLake();
    private final Lake lake = fixture.lake();

    @Test
    void testViewStaysLevelAndSparesItsReaders()
    {
        lake.createView("totals", "", QUERY);
        View above = lake.createView("above", "", "SELECT sum(total) AS total FROM totals");
        RefreshStats stats = service(server(), RefreshStats.class);
        long incrementalBefore = stats.getGroupAggregate();
        long failedCleanUpsBefore = stats.getFailedCleanUps();

        Session session = Session.builder(LakeQueryRunner.session()).setSchema(lake.schema()).build();
        transaction(server().getTransactionManager(), server().getPlannerContext().getMetadata(), server().getAccessControl()).execute(session, reader -> {
            lake.run("INSERT INTO sales VALUES ('a', 1)", "REFRESH MATERIALIZED VIEW totals");
            MaterializedResult first = server().execute(reader, "SELECT * FROM totals");
            age(() -> assertThat(server().execute(reader, "SELECT * FROM totals")).containsExactlyInAnyOrderElementsOf(first));
        });

        assertThat(stats.getGroupAggregate() - incrementalBefore).isEqualTo(REFRESHES + 1);
        assertThat(stats.getFailedCleanUps()).isEqualTo(failedCleanUpsBefore);
        above.refresh(GROUP_AGGREGATE);
        assertRecovers(lake, "totals", QUERY).assertNoneLeftBehind();

        failCleanUp(stats);
    }

    @Test
    void testSnapshotsExpireWhereNothingMayBeDeleted()
    {
        lake.createView("totals", "location = 's3://lake/${schema}/totals'", "TABLE sales");
        lake.run("INSERT INTO sales VALUES ('a', 1)", "REFRESH MATERIALIZED VIEW totals");
        BaseTable table = lake.table("totals");
        long first = table.snapshots().iterator().next().snapshotId();
        Upkeep withoutRetention = new Upkeep(
                service(server(), ViewStore.class),
                service(server(), ViewDirectory.class),
                new OpenReads(),
                service(server(), IcebergFileSystemFactory.class),
                new RefreshStats(),
                new IcebergConfig().setMaterializedViewRefreshSnapshotRetentionPeriod(Duration.ZERO),
                service(server(), AbandonedFiles.class));
        MaterializedView view = ViewEntry.read(new SchemaTableName(lake.schema(), "totals"), table.operations().current()).orElseThrow().usable();

        try (Outage _ = S3.refuse(request -> request.operation().equals("DELETE"))) {
            withoutRetention.afterCommit(service(server(), BackgroundSession.class), view, table.io(), List.of(table.location() + "/data/unused.parquet"));
        }
        assertThat(lake.table("totals").snapshot(first)).isNull();
    }

    /**
     * @param checkReader is run now and then, which also keeps its transaction from timing out
     */
    private void age(Runnable checkReader)
    {
        List<Long> refreshMillis = new ArrayList<>();
        for (int round = 1; round <= REFRESHES; round++) {
            lake.run("INSERT INTO sales VALUES ('shop%s', 1), ('a', 1)".formatted(round % 7));
            Stopwatch refresh = Stopwatch.createStarted();
            lake.run("REFRESH MATERIALIZED VIEW totals");
            refreshMillis.add(refresh.elapsed().toMillis());
            if (round % 20 == 0 || round == REFRESHES) {
                measure(round, refreshMillis);
                refreshMillis.clear();
                checkReader.run();
            }
            if (round % 50 == 0) {
                // A table's upkeep is its owner's
                lake.run("ALTER TABLE sales EXECUTE optimize");
                lake.table("sales").expireSnapshots().expireOlderThan(Long.MAX_VALUE).retainLast(5).commit();
            }
        }
    }

    private void measure(int round, List<Long> refreshMillis)
    {
        BaseTable table = lake.table("totals");
        TableMetadata metadata = table.operations().current();
        int liveFiles = LiveFile.listAll(table, table.currentSnapshot().snapshotId()).stream().mapToInt(live -> 1 + live.deletes().size()).sum();
        int manifests = table.currentSnapshot().allManifests(table.io()).size();
        int allFiles = ViewFiles.under(ViewFiles.path(lake, table.location())).size();
        long metadataBytes = table.io().newInputFile(metadata.metadataFileLocation()).getLength();
        Stopwatch read = Stopwatch.createStarted();
        lake.run("SELECT * FROM totals");
        log.warn(
                "After %s refreshes: %s live files, %s manifests, %s snapshots, %s files in all, metadata of %s bytes, median refresh %.0f ms, read %s ms",
                round, liveFiles, manifests, metadata.snapshots().size(), allFiles, metadataBytes, Quantiles.median().compute(refreshMillis), read.elapsed().toMillis());
        assertThat(liveFiles).isLessThanOrEqualTo(8);
        assertThat(manifests).isLessThanOrEqualTo(16);
        assertThat(metadata.snapshots()).hasSizeLessThanOrEqualTo(Upkeep.SNAPSHOTS_KEPT + Upkeep.BATCH);
        assertThat(allFiles).isLessThanOrEqualTo(400);
        assertThat(metadataBytes).isLessThanOrEqualTo(150_000);
        assertThat(RefreshHistory.of(metadata).refreshes()).hasSize(Math.min(round + 2, RefreshHistory.MAX_SIZE));
    }

    private void failCleanUp(RefreshStats stats)
    {
        long before = stats.getFailedCleanUps();
        for (int round = 0; round < Upkeep.BATCH && stats.getFailedCleanUps() == before; round++) {
            lake.run("INSERT INTO sales VALUES ('a', 1)");
            AtomicInteger commits = new AtomicInteger();
            try (Injection _ = GLUE.injectOnce(
                    callTo("UpdateTable", "totals").and(_ -> commits.incrementAndGet() == 2),
                    GlueFault.fail(GlueError.accessDenied()))) {
                lake.run("REFRESH MATERIALIZED VIEW totals");
            }
        }
        assertThat(stats.getFailedCleanUps()).isEqualTo(before + 1);
        assertRecovers(lake, "totals", QUERY).assertNoneLeftBehind();
    }
}
