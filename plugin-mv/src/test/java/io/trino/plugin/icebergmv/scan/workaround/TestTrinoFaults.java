package io.trino.plugin.icebergmv.scan.workaround;

import io.trino.plugin.icebergmv.changes.LiveFile;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Lake.View;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableProperties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static com.google.common.collect.Iterables.getOnlyElement;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Each test first shows the fault in Trino's own connector. Once that fails, the workaround can go.
 */
final class TestTrinoFaults
{
    private final Lake lake = Lake.incremental().inOneTask();

    @Test
    void testDistinctAggregatesKeepTheNullGroup()
    {
        lake.run("CREATE TABLE t AS SELECT * FROM (VALUES (1, 1, 1), (NULL, 2, 2), (NULL, 3, 2)) AS v (k, a, b)");
        lake.setSystemProperty("distinct_aggregations_strategy", "SPLIT_TO_SUBQUERIES");
        String query = "SELECT k, count(DISTINCT a) AS a, count(DISTINCT b) AS b FROM %s GROUP BY k";
        lake.assertRows(query.formatted("stock.${schema}.t"), "1, 1, 1");

        lake.run("CREATE MATERIALIZED VIEW mv WITH (refresh_policy = 'FULL') AS " + query.formatted("t"));
        lake.assertRows("TABLE mv", "1, 1, 1", "null, 2, 1");
        lake.run("REFRESH MATERIALIZED VIEW mv");
        lake.assertRows("TABLE stock.${schema}.mv", "1, 1, 1", "null, 2, 1");

        lake.run(
                "CREATE MATERIALIZED VIEW other AS SELECT k, count(DISTINCT a) a, (count(DISTINCT (b)) FILTER (WHERE ')' <> '('))b " +
                        "FROM stock.${schema}.t GROUP BY k",
                "REFRESH MATERIALIZED VIEW other");
        lake.assertRows("TABLE stock.${schema}.other", "1, 1, 1", "null, 2, 1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"PARQUET", "ORC", "AVRO"})
    void testEqualityDeleteByANestedKey(String format)
    {
        String create = "CREATE TABLE %s (n integer, r row(id integer, name varchar)) WITH (format = '" + format + "')";
        lake.run(create.formatted("t"), "INSERT INTO t VALUES (10, ROW(1, 'a')), (20, ROW(2, 'b')), (30, NULL)");
        View rows = lake.createView("SELECT n, r.id FROM t");

        lake.run(create.formatted("keys"), "INSERT INTO keys VALUES (0, ROW(2, 'other'))");
        BaseTable keys = lake.table("keys");
        DataFile file = getOnlyElement(LiveFile.listAll(keys, keys.currentSnapshot().snapshotId())).file();
        lake.table("t").newRowDelta()
                .addDeletes(FileMetadata.deleteFileBuilder(PartitionSpec.unpartitioned())
                        .ofEqualityDeletes(keys.schema().findField("r.id").fieldId())
                        .withPath(file.location())
                        .withFormat(file.format())
                        .withFileSizeInBytes(file.fileSizeInBytes())
                        .withRecordCount(1)
                        .build())
                .commit();
        if (format.equals("PARQUET")) {
            lake.assertRows("SELECT n FROM stock.${schema}.t");
        }
        lake.run("INSERT INTO t VALUES (40, ROW(2, 'c'))");

        lake.assertRows("SELECT n, r FROM t", "10, [1, a]", "30, null", "40, [2, c]");
        rows.expecting("VALUES (10, 1), (30, NULL), (40, 2)").refresh(ROW_BASED);
        lake.createView("counted", "", "SELECT count(*) AS n FROM t");
        lake.assertRows("TABLE counted", "3");
    }

    @Test
    void testDeletesInASplitAvroFile()
    {
        lake.run(
                "CREATE TABLE t WITH (format = 'AVRO', compression_codec = 'NONE') " +
                        "AS SELECT n, rpad('x', 1000, 'y') AS filler FROM UNNEST(sequence(1, 300)) AS u (n)");
        lake.run("DELETE FROM t WHERE n = 1");
        lake.table("t").updateProperties().set(TableProperties.SPLIT_SIZE, "100000").commit();
        assertThat((long) lake.value("SELECT count(n) FROM stock.${schema}.t")).isLessThan(299);

        lake.createView("SELECT count(n) AS n FROM t");
        lake.assertRows("TABLE mv", "299");
    }
}
