package io.trino.plugin.icebergmv.changes;

import com.google.common.collect.Iterables;
import io.trino.execution.QueryStats;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Lake.View;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.util.List;

import static com.google.common.collect.Iterables.getOnlyElement;
import static io.trino.plugin.icebergmv.incremental.Technique.APPEND_ONLY;
import static io.trino.plugin.icebergmv.incremental.Technique.NO_OP;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static io.trino.testing.TestingNames.randomNameSuffix;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Every way in which an Iceberg table changes. What Trino cannot write is committed with Iceberg's own API.
 */
final class TestSourceChanges
{
    private static final String QUERY = "SELECT id, part, amount FROM ledger";

    private final Lake lake = Lake.incremental();

    @ParameterizedTest
    @CsvSource({"PARQUET, 2", "PARQUET, 3", "ORC, 2", "ORC, 3", "AVRO, 2"})
    void testRowLevelDeletes(String format, int version)
    {
        String properties = "format = '%s', format_version = %s".formatted(format, version);
        createLedger(properties);
        lake.run("DELETE FROM ledger WHERE id = 1");
        View view = lake.createView("mv", properties, QUERY);

        lake.run("DELETE FROM ledger WHERE id IN (2, 5)");
        lake.assertRows("SELECT pending_added_rows, pending_deleted_rows FROM system.mv_sources WHERE schema_name = '${schema}'", "0, 2");
        view.refresh(ROW_BASED);
        view.assertHistory("rows_inserted, rows_deleted", "0, 2");

        lake.run("UPDATE ledger SET amount = -1 WHERE id = 3", "INSERT INTO ledger VALUES (7, 'a', 70), (8, 'a', 80)", "DELETE FROM ledger WHERE id = 8");
        view.refresh(ROW_BASED);
        view.assertHistory("rows_inserted, rows_deleted", "2, 1");
        lake.assertSameRows("SELECT * FROM stock.${schema}.mv", QUERY);
    }

    @ParameterizedTest
    @ValueSource(strings = {"PARQUET", "ORC", "AVRO"})
    void testEqualityDeletes(String format)
    {
        createLedger("format = '%s'".formatted(format));
        View view = lake.createView(QUERY);

        // An upsert as Flink commits it: the delete reaches only earlier files
        upsert(format, "(2, 'a', 21), (9, 'b', 90)");
        view.refresh(ROW_BASED);
        view.assertHistory("rows_inserted, rows_deleted", "2, 1");

        long beforeUpserts = lake.table("ledger").currentSnapshot().snapshotId();
        upsert(format, "(2, 'a', 22)");
        upsert(format, "(2, 'a', 23), (3, 'a', 33)");
        lake.run("DELETE FROM ledger WHERE id = 4");
        view.refresh(ROW_BASED);

        lake.run("ALTER TABLE ledger EXECUTE rollback_to_snapshot(%s)".formatted(beforeUpserts));
        view.refresh(ROW_BASED);

        upsert(format, "(5, 'b', 55)");
        lake.run("ALTER TABLE ledger EXECUTE optimize");
        upsert(format, "(5, 'b', 56)");
        view.refresh(ROW_BASED);
    }

    @Test
    @Tag("quick")
    void testCopyOnWriteCancelsCarriedRows()
    {
        createLedger("");
        View view = lake.createView(QUERY);

        BaseTable ledger = lake.table("ledger");
        OverwriteFiles overwrite = ledger.newOverwrite().overwriteByRowFilter(Expressions.alwaysTrue());
        overwrite.addFile(writeFile("PARQUET", "SELECT id, part, IF(id = 3, 0, amount) FROM ledger WHERE id <> 6")).commit();
        view.refresh(ROW_BASED);
        view.assertHistory("rows_inserted, rows_deleted", "1, 2");
    }

    @Test
    void testDroppedPartitionAndTruncation()
    {
        createLedger("partitioning = ARRAY['part']");
        View view = lake.createView(QUERY);
        lake.run("DELETE FROM ledger WHERE part = 'a'");
        view.refresh(ROW_BASED);
        lake.run("TRUNCATE TABLE ledger");
        view.refresh(ROW_BASED);
        lake.run("INSERT INTO ledger VALUES (1, NULL, 1)");
        view.refresh(APPEND_ONLY);
    }

    @Test
    void testCompactionCostsNothing()
    {
        lake.run(
                "CREATE TABLE ledger AS SELECT n AS id, 'a' AS part, n AS amount FROM UNNEST(sequence(1, 5000)) t (n)",
                "INSERT INTO ledger VALUES (0, 'a', 0)");
        View view = lake.createView(QUERY);

        lake.run(
                "ALTER TABLE ledger EXECUTE optimize",
                "INSERT INTO ledger VALUES (-1, 'a', 0)",
                "ALTER TABLE ledger EXECUTE optimize",
                "INSERT INTO ledger VALUES (-2, 'a', 0)",
                "ALTER TABLE ledger EXECUTE optimize");
        assertThat(lake.rowsRead("REFRESH MATERIALIZED VIEW mv")).isEqualTo(2);
        view.assertHistory("technique", "APPEND_ONLY");

        // The idle refresh moves on to the compacted snapshot, so that expiry does not force a full one
        lake.run("INSERT INTO ledger SELECT * FROM ledger WHERE false", "ALTER TABLE ledger EXECUTE optimize_manifests");
        view.assertFresh();
        view.refresh(NO_OP);
        lake.run("ALTER TABLE ledger EXECUTE expire_snapshots(retention_threshold => '0s')", "DELETE FROM ledger WHERE id = 10");
        view.refresh(ROW_BASED);
    }

    @Test
    @Tag("quick")
    void testRollbackBringsDeletedRowsBack()
    {
        createLedger("");
        long whole = lake.table("ledger").currentSnapshot().snapshotId();
        lake.run("DELETE FROM ledger WHERE id = 2");
        View view = lake.createView(QUERY);

        lake.run("ALTER TABLE ledger EXECUTE rollback_to_snapshot(%s)".formatted(whole), "DELETE FROM ledger WHERE id = 3");
        view.assertStale("has changed");
        view.refresh(ROW_BASED);
    }

    @Test
    void testRowThatIsDeletedTwiceGoesOnce()
    {
        lake.run("CREATE TABLE ledger AS SELECT n AS id, 'a' AS part, n AS amount FROM UNNEST(sequence(1, 5)) t (n)");
        long whole = lake.table("ledger").currentSnapshot().snapshotId();
        lake.run("DELETE FROM ledger WHERE id IN (2, 3)");
        BaseTable ledger = lake.table("ledger");
        DeleteFile overlapping = getOnlyElement(ledger.currentSnapshot().addedDeleteFiles(ledger.io()));
        lake.run("ALTER TABLE ledger EXECUTE rollback_to_snapshot(%s)".formatted(whole), "DELETE FROM ledger WHERE id = 2");
        View view = lake.createView(QUERY);

        lake.table("ledger").newRowDelta().addDeletes(overlapping).commit();
        view.refresh(ROW_BASED);
        view.assertHistory("rows_inserted, rows_deleted", "0, 1");
        lake.table("ledger").newRowDelta().removeDeletes(overlapping).commit();
        view.refresh(ROW_BASED);
        view.assertHistory("rows_inserted, rows_deleted", "1, 0");
    }

    @Test
    void testOnlyTheStretchesWithTheKeysAreRead()
    {
        lake.run(
                "CREATE TABLE ledger AS SELECT 1000 * high + low AS id " +
                        "FROM UNNEST(sequence(0, 99)) h (high), UNNEST(sequence(0, 999)) l (low) ORDER BY 1 LIMIT 100000");
        long whole = lake.table("ledger").currentSnapshot().snapshotId();
        lake.run("DELETE FROM ledger WHERE id < 20000 OR id = 50001", "CREATE TABLE picks (pick) AS VALUES BIGINT '0', 30000");
        View view = lake.createView("SELECT id FROM ledger JOIN picks ON id = pick");
        lake.setSystemProperty("enable_dynamic_row_filtering", "false");

        lake.run("INSERT INTO picks VALUES 10000, 50000, 50001, 99999");
        QueryStats refresh = lake.stats("REFRESH MATERIALIZED VIEW mv");
        assertThat(refresh.getPhysicalInputPositions()).isBetween(1000L, 20_000L);
        assertThat(refresh.getProcessedInputPositions()).isLessThan(100);
        lake.assertRows("TABLE mv", "30000", "50000", "99999");

        // What was learnt of the file must hold for the rows that were deleted at the time
        lake.run("ALTER TABLE ledger EXECUTE rollback_to_snapshot(%s)".formatted(whole));
        view.refresh(ROW_BASED);
        lake.run("INSERT INTO picks VALUES 5000");
        view.refresh(APPEND_ONLY);
    }

    @ParameterizedTest
    @CsvSource({"PARQUET, 2", "ORC, 3"})
    void testDeletesInEveryPageOfSourceAndView(String format, int version)
    {
        String properties = "format = '%s', format_version = %s".formatted(format, version);
        lake.run(
                """
                CREATE TABLE ledger WITH (%s) AS SELECT 1000 * high + low AS id, low \
                FROM UNNEST(sequence(0, 99)) h (high), UNNEST(sequence(0, 999)) l (low)""".formatted(properties),
                "CREATE TABLE picks AS SELECT BIGINT '0' AS pick");
        String sums = "SELECT count(*), sum(id) FROM ";
        View picked = lake.createView("picked", "", "SELECT id FROM ledger JOIN picks ON low = pick");
        lake.run("CREATE MATERIALIZED VIEW mv WITH (%s) AS SELECT id FROM ledger".formatted(properties), "REFRESH MATERIALIZED VIEW mv");
        for (String gone : List.of("id % 97 = 0 OR id = 99999", "id BETWEEN 16000 AND 17000")) {
            lake.run("DELETE FROM ledger WHERE " + gone, "INSERT INTO picks SELECT max(pick) + 1 FROM picks", "REFRESH MATERIALIZED VIEW mv");
            picked.refresh(ROW_BASED);
            lake.assertRows("SELECT count_if(content = 1) > 0 FROM \"mv$files\"", "true");
            lake.assertSameRows(sums + "mv", sums + "ledger");
            lake.assertSameRows("SELECT count(*) FROM mv", "SELECT count(*) FROM ledger");
        }
    }

    @Test
    void testBranchesCountOnlyOnceTheyReachMain()
    {
        createLedger("");
        View view = lake.createView(QUERY);

        lake.table("ledger").newAppend().appendFile(writeFile("PARQUET", "VALUES (7, 'a', 70)")).toBranch("audit").commit();
        view.assertFresh();
        lake.table("ledger").manageSnapshots().fastForwardBranch("main", "audit").commit();
        view.assertStale("has changed");
        view.refresh(APPEND_ONLY);

        lake.table("ledger").newAppend().appendFile(writeFile("PARQUET", "VALUES (8, 'a', 80)")).stageOnly().commit();
        long staged = Iterables.getLast(lake.table("ledger").snapshots()).snapshotId();
        view.assertFresh();
        lake.run("INSERT INTO ledger VALUES (9, 'b', 90)");
        lake.table("ledger").manageSnapshots().cherrypick(staged).commit();
        view.refresh(APPEND_ONLY);
        view.assertHistory("rows_inserted", "2");
    }

    @Test
    @Tag("quick")
    void testPartitionEvolutionAndFormatUpgrade()
    {
        createLedger("");
        lake.run("DELETE FROM ledger WHERE id = 1");
        View view = lake.createView(QUERY);

        lake.run("ALTER TABLE ledger SET PROPERTIES partitioning = ARRAY['bucket(id, 2)'], format_version = 3");
        view.assertFresh();
        lake.run("INSERT INTO ledger VALUES (7, 'a', 70), (8, 'b', 80)", "DELETE FROM ledger WHERE id = 2");
        view.refresh(ROW_BASED);
        lake.run("ALTER TABLE ledger SET PROPERTIES partitioning = ARRAY['part']", "UPDATE ledger SET amount = 0 WHERE id IN (3, 7)");
        view.refresh(ROW_BASED);
    }

    @Test
    void testEarlierSnapshotIsReadUnderPresentColumnNames()
    {
        createLedger("");
        lake.run("ALTER TABLE ledger RENAME COLUMN id TO spare", "ALTER TABLE ledger RENAME COLUMN amount TO id", "ALTER TABLE ledger ADD COLUMN note varchar");
        View view = lake.createView(
                "SELECT a.spare, b.part FROM ledger a JOIN ledger b ON a.part = b.part WHERE a.id >= 30 AND b.id >= 30 AND a.note IS NULL AND b.note IS NULL");
        lake.run("INSERT INTO ledger VALUES (7, 'a', 70, NULL)", "DELETE FROM ledger WHERE spare = 4");
        view.refresh(ROW_BASED);
    }

    @Test
    void testSourceWithNoSnapshot()
    {
        createLedger("");
        BaseTable ledger = lake.table("ledger");
        TableMetadata metadata = ledger.operations().current();
        ledger.operations().commit(metadata, metadata.removeSnapshotsIf(_ -> true));
        View view = lake.createView(QUERY);
        view.assertFresh();
        lake.run("INSERT INTO ledger VALUES (1, 'a', 1)");
        view.refresh(APPEND_ONLY);
    }

    @Test
    @Tag("quick")
    void testExpiredSnapshot()
    {
        createLedger("");
        View view = lake.createView(QUERY);
        lake.run("DELETE FROM ledger WHERE id = 1", "ALTER TABLE ledger EXECUTE expire_snapshots(retention_threshold => '0s')");
        lake.assertRows("SELECT code FROM system.mv_insights WHERE schema_name = '${schema}'", "SNAPSHOT_EXPIRED");
        String before = lake.table("ledger").operations().current().metadataFileLocation();
        view.refreshFully("SNAPSHOT_EXPIRED");
        assertThat(lake.table("ledger").operations().current().metadataFileLocation()).isEqualTo(before);
    }

    @Test
    void testJoinKeysAgainstNullAndEmptyPartitions()
    {
        lake.run(
                "CREATE TABLE kinds WITH (partitioning = ARRAY['g']) AS SELECT CAST(g AS varchar) AS g, n " +
                        "FROM (VALUES (NULL, 0), ('', 1), ('a', 2), ('b', 3)) t (g, n), UNNEST(sequence(1, 50))",
                "CREATE TABLE uses (g varchar)");
        View view = lake.createView("SELECT uses.g, n FROM uses JOIN kinds ON uses.g = kinds.g");
        lake.run("INSERT INTO uses VALUES 'a', 'b', ''", "REFRESH MATERIALIZED VIEW mv");
        view.assertHistory("technique, rows_inserted", "APPEND_ONLY, 150");
    }

    private void createLedger(String properties)
    {
        lake.run(
                "CREATE TABLE ledger (id integer, part varchar, amount integer) " + (properties.isEmpty() ? "" : "WITH (" + properties + ")"),
                "INSERT INTO ledger VALUES (1, 'a', 10), (2, 'a', 20), (3, 'a', 30), (4, 'b', 40), (5, 'b', 50), (6, 'b', 60)");
    }

    private void upsert(String format, String rows)
    {
        DataFile keys = writeFile(format, "VALUES " + rows);
        DeleteFile deletes = FileMetadata.deleteFileBuilder(PartitionSpec.unpartitioned())
                .ofEqualityDeletes(1)
                .withPath(keys.location())
                .withFormat(keys.format())
                .withFileSizeInBytes(keys.fileSizeInBytes())
                .withRecordCount(keys.recordCount())
                .build();
        DataFile data = writeFile(format, "VALUES " + rows);
        lake.table("ledger").newRowDelta().addDeletes(deletes).addRows(data).commit();
    }

    /**
     * A file with the ledger's field ids that belongs to no snapshot of it.
     */
    private DataFile writeFile(String format, String rows)
    {
        String scratch = "scratch_" + randomNameSuffix();
        lake.run(
                "CREATE TABLE %s (id integer, part varchar, amount integer) WITH (format = '%s')".formatted(scratch, format),
                "INSERT INTO %s %s".formatted(scratch, rows));
        BaseTable table = lake.table(scratch);
        return getOnlyElement(LiveFile.listAll(table, table.currentSnapshot().snapshotId())).file();
    }
}
