package io.trino.plugin.icebergmv.scan.accelerate;

import io.trino.parquet.writer.ParquetSchemaConverter;
import io.trino.parquet.writer.ParquetWriter;
import io.trino.parquet.writer.ParquetWriterOptions;
import io.trino.plugin.icebergmv.ExtraCatalogs;
import io.trino.plugin.icebergmv.changes.LiveFile;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Lake.View;
import io.trino.spi.Page;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Types;
import org.apache.parquet.format.CompressionCodec;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.util.List;
import java.util.Optional;

import static com.google.common.collect.Iterables.getOnlyElement;
import static com.google.inject.util.Modules.EMPTY_MODULE;
import static io.trino.block.BlockAssertions.createStringsBlock;
import static io.trino.plugin.icebergmv.incremental.Technique.APPEND_ONLY;
import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Lookups by keys that follow no order.
 */
final class TestKeyLookups
{
    private static final String TEXT = "to_hex(md5(to_big_endian_64(n)))";
    private static final String JOIN = "SELECT t.v, u.w FROM t JOIN u ON t.k = u.k";
    // Such a view does not prove its join, which would add reads of its own
    private static final String NO_REWRITE = "query_rewrite = false";

    private final Lake lake = newLake(new Lake());

    @ParameterizedTest
    @ValueSource(strings = {
            TEXT,
            "md5(to_big_endian_64(n))",
            "CAST(md5(to_big_endian_64(n)) AS uuid)",
            "from_big_endian_64(xxhash64(to_big_endian_64(n)))",
            "CAST(from_big_endian_64(xxhash64(to_big_endian_64(n))) AS decimal(30, 2))",
    })
    void testFilesWithoutTheKeysStayClosed(String key)
    {
        Lake quick = lake.inOneTask();
        quick.run(
                "CREATE TABLE t AS " + rows(key, 1, 5000),
                "INSERT INTO t " + rows(key, 5001, 5020),
                "CREATE TABLE u (k, w) AS " + rows(key, 1, 1));
        View view = lake.createView("mv", NO_REWRITE, JOIN);
        long keyBytes = (long) quick.value("SELECT max(file_size_in_bytes) FROM \"t$files\"");

        quick.run("INSERT INTO u " + rows(key, 5001, 5010));
        assertThat(bytesRead(lake, view, APPEND_ONLY)).isGreaterThan(keyBytes);
        quick.run("INSERT INTO u " + rows(key, 5011, 5020));
        lake.set("always_summarize_keys", "true");
        assertThat(bytesRead(lake, view, APPEND_ONLY)).isLessThan(keyBytes / 10);
    }

    @Test
    @Tag("long")
    void testMoreKeysThanADynamicFilterLists()
    {
        lake.run("CREATE TABLE t AS " + rows(TEXT, 1, 250_000), "CREATE TABLE u (k, w) AS " + rows(TEXT, 1, 1));
        lake.createView("joined", NO_REWRITE, "SELECT count(*) AS n, sum(t.v - u.w) AS difference FROM t JOIN u ON t.k = u.k");
        lake.run("INSERT INTO u " + rows(TEXT, 190_001, 250_000));
        assertThat(lake.rowsRead("REFRESH MATERIALIZED VIEW joined")).isBetween(120_000L, 120_100L);
        lake.assertRows("TABLE joined", "60001, 0");

        // In a view's own files
        lake.createView("groups", "", "SELECT k, count(*) AS n FROM t GROUP BY k");
        lake.run("INSERT INTO t " + rows(TEXT, 240_001, 295_000));
        assertThat(lake.rowsRead("REFRESH MATERIALIZED VIEW groups")).isBetween(65_000L, 65_100L);
        lake.assertRows("SELECT n, count(*) FROM groups GROUP BY n", "1, 285000", "2, 10000");
    }

    @Test
    void testFingerprintsSurviveARestart()
    {
        // A second catalog shares nothing with the first but their files
        ExtraCatalogs catalogs = new ExtraCatalogs(lake.server());
        Lake before = newLake(new Lake(lake.server(), catalogs.add(EMPTY_MODULE)));
        before.run("CREATE TABLE t AS " + rows(TEXT, 1, 5000), "CREATE TABLE u (k, w) AS " + rows(TEXT, 1, 1));
        View first = before.createView("mv", NO_REWRITE, JOIN);
        before.run("INSERT INTO u " + rows(TEXT, 6001, 6010));
        long cold = bytesRead(before, first, APPEND_ONLY);

        Lake after = newLake(before.in(catalogs.add(EMPTY_MODULE)));
        View second = after.createView("later", NO_REWRITE, JOIN);
        after.run("INSERT INTO u " + rows(TEXT, 6011, 6020));
        assertThat(after.stats("REFRESH MATERIALIZED VIEW later").getPhysicalInputDataSize().toBytes()).isLessThan(cold / 10);
        after.run("INSERT INTO u " + rows(TEXT, 4990, 5010));
        second.refresh(APPEND_ONLY);
    }

    @ParameterizedTest
    @ValueSource(strings = {"PARQUET", "ORC", "AVRO"})
    @Tag("long")
    void testDeletesRollbacksAndSchemaChanges(String format)
    {
        String key = "IF(n %% 10 > 0, %s)".formatted(TEXT);
        lake.inOneTask().run(
                "CREATE TABLE t WITH (format = '%s') AS %s".formatted(format, rows(key, 1, 200)),
                "CREATE TABLE u (k, w) AS " + rows(key, 1, 20));
        View joined = lake.createView("joined", "format = '%s'".formatted(format), JOIN);
        View groups = lake.createView("groups", "format = '%s'".formatted(format), "SELECT k, CAST(v % 3 AS smallint) AS r, count(*) AS n FROM t GROUP BY 1, 2");
        long start = lake.table("t").currentSnapshot().snapshotId();
        List<List<String>> steps = List.of(
                List.of("DELETE FROM t WHERE v % 7 = 0", "INSERT INTO u " + rows(key, 30, 60)),
                List.of("INSERT INTO t " + rows(key, 40, 50), "DELETE FROM u WHERE w % 3 = 0"),
                List.of("ALTER TABLE t EXECUTE rollback_to_snapshot(%s)".formatted(start), "ALTER TABLE t ADD COLUMN x date", "INSERT INTO u " + rows(key, 5, 9)));
        for (List<String> step : steps) {
            step.forEach(lake.inOneTask()::run);
            lake.set("always_summarize_keys", String.valueOf(steps.indexOf(step) != 1));
            joined.refresh(ROW_BASED);
            groups.refresh(GROUP_AGGREGATE);
        }
    }

    @Test
    void testOnlyNullKeysChange()
    {
        lake.run("CREATE TABLE t AS SELECT * FROM (VALUES (VARCHAR 'a', 1), (NULL, 2)) AS given (k, v)");
        View view = lake.createView("SELECT k, sum(v) AS total FROM t GROUP BY k");
        for (boolean summarized : List.of(true, false)) {
            lake.set("always_summarize_keys", String.valueOf(summarized));
            lake.run("INSERT INTO t VALUES (NULL, 3)");
            view.refresh(GROUP_AGGREGATE);
        }
    }

    @Test
    void testNullKeysStayUnreadWhenNoGroupIsRecomputed()
    {
        lake.inOneTask().run("CREATE TABLE t AS " + rows("IF(n % 2 = 0, CAST(n % 10 AS varchar))", 1, 2000));
        String query = "SELECT k, max(v) AS most FROM t GROUP BY k";
        lake.createView(query);
        lake.inOneTask().run("DELETE FROM t WHERE v = 2");
        lake.set("always_summarize_keys", "true");
        assertThat(lake.rowsRead("REFRESH MATERIALIZED VIEW mv")).isLessThan(100);
        lake.inOneTask().assertSameRows("TABLE mv", query);
    }

    @Test
    void testColumnIsReplacedByOneWithADefault()
    {
        lake.inOneTask().run("CREATE TABLE t WITH (format_version = 3) AS " + rows(TEXT, 1, 20), "CREATE TABLE u (k, w) AS " + rows(TEXT, 1, 2));
        View view = lake.createView(JOIN);
        lake.run("INSERT INTO u " + rows(TEXT, 3, 4));
        view.refresh(APPEND_ONLY);

        lake.table("t").updateSchema().deleteColumn("k").addColumn("k", Types.StringType.get(), null, Literal.of("old")).commit();
        view.refreshFully("SOURCE_COLUMN_CHANGED");
        lake.run("INSERT INTO u VALUES ('old', 5)");
        view.refresh(APPEND_ONLY);
        lake.assertRows("SELECT count(*) FROM mv", "20");
    }

    @Test
    void testNameMappingIsSwapped()
            throws IOException
    {
        lake.inOneTask().run("CREATE TABLE t (k varchar, v varchar)", "CREATE TABLE u (k, w) AS SELECT VARCHAR 'none', 0");
        Table table = lake.table("t");
        mapNames("first", "second");
        table.newAppend().appendFile(fileWithoutFieldIds(table, new Page(createStringsBlock("a", "b"), createStringsBlock("c", "d")))).commit();
        View view = lake.createView(JOIN);
        lake.run("INSERT INTO u VALUES ('a', 1)");
        view.refresh(APPEND_ONLY);

        mapNames("second", "first");
        view.refreshFully("SOURCE_COLUMN_CHANGED");
        lake.run("INSERT INTO u VALUES ('d', 2)");
        view.refresh(APPEND_ONLY);
        lake.assertRows("TABLE mv", "b, 2");
    }

    @Test
    void testFileIsAddedAgainToAnotherPartition()
    {
        // This version has no sequence numbers to tell the two apart
        lake.inOneTask().run(
                "CREATE TABLE t WITH (format_version = 1, partitioning = ARRAY['k']) AS SELECT VARCHAR 'wrong' AS k, 1 AS v",
                "CREATE TABLE u (k, w) AS SELECT VARCHAR 'none', 0");
        View view = lake.createView(JOIN);
        lake.run("INSERT INTO u VALUES ('wrong', 1)");
        view.refresh(APPEND_ONLY);

        BaseTable table = lake.table("t");
        DataFile file = getOnlyElement(LiveFile.listAll(table, table.currentSnapshot().snapshotId())).file();
        table.newDelete().deleteFile(file).commit();
        view.refresh(ROW_BASED);
        lake.table("t").newAppend()
                .appendFile(DataFiles.builder(table.spec())
                        .withPath(file.location())
                        .withFileSizeInBytes(file.fileSizeInBytes())
                        .withRecordCount(file.recordCount())
                        .withSplitOffsets(file.splitOffsets())
                        .withPartitionPath("k=right")
                        .build())
                .commit();
        view.refresh(APPEND_ONLY);

        lake.run("INSERT INTO u VALUES ('right', 2)");
        view.refresh(APPEND_ONLY);
        lake.assertRows("TABLE mv", "1, 2");
    }

    @Test
    void testPartitionsOfInstants()
    {
        lake.inOneTask().run(
                "CREATE TABLE t WITH (partitioning = ARRAY['seen']) AS SELECT *, TIMESTAMP '2024-01-01 00:00:00 UTC' AS seen FROM (%s)"
                        .formatted(rows(TEXT, 1, 9)),
                "CREATE TABLE u (k, w) AS " + rows(TEXT, 1, 1));
        View view = lake.createView(JOIN);
        lake.run("INSERT INTO u " + rows(TEXT, 2, 3));
        view.refresh(APPEND_ONLY);
    }

    @Test
    void testEqualityDeletesLeaveGaps()
    {
        lake.inOneTask().run(
                "CREATE TABLE t AS " + rows(TEXT, 1, 100),
                "CREATE TABLE gone AS SELECT * FROM t WHERE v % 3 = 0",
                "CREATE TABLE u (k, w) AS " + rows(TEXT, 1, 2));
        BaseTable gone = lake.table("gone");
        DataFile keys = getOnlyElement(LiveFile.listAll(gone, gone.currentSnapshot().snapshotId())).file();
        lake.table("t").newRowDelta()
                .addDeletes(FileMetadata.deleteFileBuilder(PartitionSpec.unpartitioned())
                        .ofEqualityDeletes(1)
                        .withPath(keys.location())
                        .withFormat(keys.format())
                        .withFileSizeInBytes(keys.fileSizeInBytes())
                        .withRecordCount(keys.recordCount())
                        .build())
                .commit();
        View view = lake.createView(JOIN);
        lake.run("INSERT INTO u " + rows(TEXT, 30, 69));
        view.refresh(APPEND_ONLY);
        view.assertHistory("rows_inserted", "26");
    }

    private void mapNames(String key, String value)
    {
        String mapping = NameMappingParser.toJson(NameMapping.of(MappedField.of(1, key), MappedField.of(2, value)));
        lake.table("t").updateProperties().set(TableProperties.DEFAULT_NAME_MAPPING, mapping).commit();
    }

    private static DataFile fileWithoutFieldIds(Table table, Page rows)
            throws IOException
    {
        OutputFile file = table.io().newOutputFile(table.location() + "/imported.parquet");
        ParquetSchemaConverter schema = new ParquetSchemaConverter(List.of(VARCHAR, VARCHAR), List.of("first", "second"), false, false);
        try (ParquetWriter writer = new ParquetWriter(
                file.create(),
                schema.getMessageType(),
                schema.getPrimitiveTypes(),
                ParquetWriterOptions.builder().build(),
                CompressionCodec.UNCOMPRESSED,
                "test",
                Optional.empty(),
                Optional.empty())) {
            writer.write(rows);
        }
        return DataFiles.builder(table.spec()).withInputFile(file.toInputFile()).withRecordCount(rows.getPositionCount()).build();
    }

    private static Lake newLake(Lake lake)
    {
        lake.set("refresh_policy", "INCREMENTAL");
        lake.setViewsSmall(false);
        lake.setSystemProperty("task_concurrency", "2");
        return lake;
    }

    private static long bytesRead(Lake lake, View view, Technique technique)
    {
        long bytes = lake.stats("REFRESH MATERIALIZED VIEW mv").getPhysicalInputDataSize().toBytes();
        view.assertHistory("technique", technique.name());
        lake.inOneTask().assertSameRows("TABLE mv", JOIN);
        return bytes;
    }

    private static String rows(String key, long first, long last)
    {
        return "SELECT %s AS k, n AS v FROM TABLE(sequence(%s, %s)) AS numbers (n)".formatted(key, first, last);
    }
}
