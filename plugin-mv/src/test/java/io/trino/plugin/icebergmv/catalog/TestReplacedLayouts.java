package io.trino.plugin.icebergmv.catalog;

import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

import java.util.Map;

import static io.trino.plugin.icebergmv.incremental.Technique.APPEND_ONLY;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestReplacedLayouts
{
    @Test
    void testReplaceRetypesPartitionAndSortColumns()
    {
        Lake lake = Lake.incremental();
        lake.spareStages();
        lake.run("CREATE TABLE t AS SELECT DATE '2026-07-01' AS sold, 'north' AS shop, 7 AS n");
        lake.createView("mv", "partitioning = ARRAY['year(label)', 'n'], sorted_by = ARRAY['n']", "SELECT sold AS label, n FROM t");

        replace(lake, "partitioning = ARRAY['bucket(label, 2)']", "SELECT shop AS label, ARRAY[n] AS n FROM t");
        // A column takes the name of the earlier partition field
        Lake.View view = replace(lake, "partitioning = ARRAY['n'], sorted_by = ARRAY['label']", "SELECT shop AS label, sold AS label_bucket, shop AS n FROM t");
        lake.run("INSERT INTO t VALUES (DATE '2026-07-02', 'south', 8)");
        view.refresh(APPEND_ONLY);
        lake.assertRows("SELECT count(*) FROM stock.${schema}.mv, stock.${schema}.\"mv$partitions\", stock.${schema}.\"mv$files\"", "8");

        lake.table("mv").expireSnapshots().expireOlderThan(Long.MAX_VALUE).cleanExpiredMetadata(true).commit();
        assertThat(lake.table("mv").specs()).hasSize(1);
        view.assertFresh();
    }

    @Test
    void testFormatOneLosesItsPartitionColumn()
    {
        Lake lake = new Lake();
        lake.spareStages();
        lake.createView("mv", "format_version = 1, partitioning = ARRAY['year(label)']", "SELECT DATE '2026-07-01' AS label");
        lake.assertFails("CREATE OR REPLACE MATERIALIZED VIEW mv WITH (format_version = 1, partitioning = ARRAY['label']) AS SELECT 1 AS label")
                .hasMessageContaining("format_version = 2");
        replace(lake, "format_version = 1, sorted_by = ARRAY['label']", "SELECT 1 AS label");
        lake.assertRows("SELECT label FROM stock.${schema}.mv, stock.${schema}.\"mv$files\"", "1");
    }

    @Test
    void testMetadataThatCannotBeParsedIsRefused()
    {
        Schema dated = new Schema(optional(1, "label", Types.DateType.get()));
        Schema named = new Schema(optional(1, "label", Types.StringType.get()));
        TableMetadata table = TableMetadata.newTableMetadata(dated, PartitionSpec.builderFor(dated).year("label").build(), "local:///unused", Map.of())
                .buildReplacement(named, PartitionSpec.unpartitioned(), SortOrder.unsorted(), "local:///unused", Map.of());
        assertThatThrownBy(() -> ViewCommitter.checkReadable(new SchemaTableName("sales", "mv"), table)).hasMessageContaining("could not be read back");
    }

    private static Lake.View replace(Lake lake, String properties, String query)
    {
        lake.run("CREATE OR REPLACE MATERIALIZED VIEW mv WHEN STALE FAIL WITH (%s) AS %s".formatted(properties, query));
        Lake.View view = lake.view("mv", query);
        view.refreshFully("FIRST_REFRESH");
        return view;
    }
}
