package io.trino.plugin.icebergmv.refresh;

import io.trino.plugin.iceberg.IcebergConfig;
import io.trino.plugin.iceberg.IcebergFileSystemFactory;
import io.trino.plugin.icebergmv.catalog.BackgroundSession;
import io.trino.plugin.icebergmv.catalog.Manifests;
import io.trino.plugin.icebergmv.catalog.OpenReads;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.catalog.ViewStore;
import io.trino.plugin.icebergmv.refresh.commit.AbandonedFiles;
import io.trino.plugin.icebergmv.refresh.commit.AbandonedFilesConfig;
import io.trino.plugin.icebergmv.refresh.commit.Upkeep;
import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Harm;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Lake.View;
import io.trino.plugin.icebergmv.testing.ViewFiles;
import io.trino.plugin.icebergmv.view.FileFault;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Snapshot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

import static io.airlift.units.Duration.ZERO;
import static io.trino.plugin.icebergmv.connector.ConnectorServices.service;
import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.testing.GlueLake.server;
import static io.trino.plugin.icebergmv.testing.ViewFiles.assertRecovers;
import static org.assertj.core.api.Assertions.assertThat;

final class TestAbandonedFiles
{
    private static final String QUERY = "SELECT shop, sum(amount) AS total FROM sales GROUP BY shop HAVING sum(amount) > 5";
    private static final String DATA_FILE = "20260101_000000_00001_abcde-%s.parquet";

    @RegisterExtension
    final GlueLake fixture = new GlueLake();
    private final Lake lake = fixture.lake();

    @Test
    void testOnlyOwnFilesThatCanNeverBeCommittedAreDeleted()
            throws IOException
    {
        View totals = lake.createView("totals", "format_version = 3", QUERY);
        BaseTable table = lake.table("totals");
        table.manageSnapshots().createTag("kept", table.currentSnapshot().snapshotId()).commit();
        Path directory = ViewFiles.path(lake, table.location());
        List<Path> abandoned = write(
                directory,
                "data/" + DATA_FILE.formatted(1),
                "data/shop=a/" + DATA_FILE.formatted(2),
                "data/dv-20260101_000000_00001_abcde-3.puffin",
                "metadata/00007-4.metadata.json",
                "metadata/snap-5.avro",
                "metadata/6-m0.avro",
                "metadata/20260101_000000_00001_abcde-7.stats");
        List<Path> spared = new ArrayList<>(write(directory, "notes.txt", "data/inner/data/" + DATA_FILE.formatted(8), "metadata/inner/9.avro"));
        spared.addAll(write(Path.of(directory + "2"), "data/" + DATA_FILE.formatted(10)));
        lake.run("INSERT INTO sales VALUES ('a', 1), ('b', 1)");
        totals.refresh(GROUP_AGGREGATE);
        assertThat(abandoned).allMatch(Files::exists);
        // Of a refresh that began after the last one
        spared.addAll(write(directory, "data/" + DATA_FILE.formatted(11)));

        deleteIfDue(Duration.ofDays(2));
        assertThat(abandoned).noneMatch(Files::exists);
        assertThat(spared).allMatch(Files::exists);
        lake.run("INSERT INTO sales VALUES ('a', 10)");
        totals.refresh(GROUP_AGGREGATE);
        assertRecovers(lake, "totals", QUERY);

        // The next look is a day after the last
        deleteIfDue(Duration.ofHours(60));
        assertThat(spared).allMatch(Files::exists);
        deleteIfDue(Duration.ofDays(4));
        assertThat(spared.getLast()).doesNotExist();
    }

    @Test
    void testExpiryGetsPastLostManifestList()
    {
        View totals = lake.createView("totals", "", "TABLE sales");
        BaseTable table = lake.table("totals");
        Snapshot damaged = table.currentSnapshot();
        table.manageSnapshots().createTag("kept", damaged.snapshotId()).commit();
        lake.run("INSERT INTO sales VALUES ('a', 1)", "REFRESH MATERIALIZED VIEW totals");
        long second = lake.table("totals").currentSnapshot().snapshotId();
        lake.run("INSERT INTO sales VALUES ('a', 1)", "REFRESH MATERIALIZED VIEW totals");
        // A new version of the table, whose snapshots remember no manifests
        lake.table("totals").updateProperties().set("note", "any").commit();
        Harm.DELETE.inflict(server(), table.location(), FileFault.fileName(damaged.manifestListLocation()));
        Path abandoned = write(ViewFiles.path(lake, table.location()), "metadata/snap-1.avro").getFirst();

        upkeep(new AbandonedFilesConfig()).afterCommit(service(server(), BackgroundSession.class), view(), table.io(), List.of());
        assertThat(lake.table("totals").snapshot(second)).isNull();

        lake.table("totals").manageSnapshots().removeTag("kept").commit();
        lake.run("INSERT INTO sales VALUES ('a', 1)", "REFRESH MATERIALIZED VIEW totals");
        upkeep(new AbandonedFilesConfig().setMinAge(ZERO)).afterCommit(service(server(), BackgroundSession.class), view(), table.io(), List.of());
        assertThat(abandoned).doesNotExist();
        totals.assertFresh();
        assertRecovers(lake, "totals", "TABLE sales").assertNoneLeftBehind();
    }

    private static Upkeep upkeep(AbandonedFilesConfig config)
    {
        ViewStore store = service(server(), ViewStore.class);
        IcebergFileSystemFactory fileSystems = service(server(), IcebergFileSystemFactory.class);
        return new Upkeep(
                store,
                service(server(), ViewDirectory.class),
                new OpenReads(),
                fileSystems,
                new RefreshStats(),
                new IcebergConfig().setMaterializedViewRefreshSnapshotRetentionPeriod(ZERO),
                new AbandonedFiles(store, service(server(), Manifests.class), new OpenReads(), fileSystems, config));
    }

    private void deleteIfDue(Duration later)
            throws IOException
    {
        service(server(), AbandonedFiles.class)
                .deleteIfDue(service(server(), BackgroundSession.class), view(), lake.table("totals").io(), Instant.now().plus(later));
    }

    private MaterializedView view()
    {
        return ViewEntry.read(new SchemaTableName(lake.schema(), "totals"), lake.table("totals").operations().current()).orElseThrow().usable();
    }

    private static List<Path> write(Path directory, String... names)
    {
        List<Path> files = Stream.of(names).map(directory::resolve).toList();
        try {
            for (Path file : files) {
                Files.createDirectories(file.getParent());
                Files.writeString(file, "any");
            }
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return files;
    }
}
