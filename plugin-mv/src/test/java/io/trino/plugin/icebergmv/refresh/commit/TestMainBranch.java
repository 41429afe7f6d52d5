package io.trino.plugin.icebergmv.refresh.commit;

import com.google.common.collect.Lists;
import io.trino.plugin.icebergmv.testing.Lake;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.HistoryEntry;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.SnapshotUtil;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static org.assertj.core.api.Assertions.assertThat;

final class TestMainBranch
{
    private static final String TOTALS = "SELECT k, avg(v) AS mean FROM t GROUP BY k";

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void testRefreshContinuesFromAnotherEnginesCompaction(int formatVersion)
    {
        Lake lake = Lake.incremental().inOneTask();
        lake.run("CREATE TABLE t (k integer, v integer)", "INSERT INTO t VALUES (1, 1), (2, 2)");
        Lake.View view = lake.createView("mv", "format_version = " + formatVersion, TOTALS);
        lake.run("INSERT INTO t VALUES (3, 3)");
        view.refresh(GROUP_AGGREGATE);
        Lake.View above = lake.createView("above", "", "TABLE mv");

        lake.run("ALTER TABLE stock.${schema}.mv EXECUTE optimize");
        Snapshot compaction = lake.table("mv").currentSnapshot();
        assertThat(compaction.operation()).isEqualTo(DataOperations.REPLACE);
        lake.run("INSERT INTO t VALUES (1, 4)");
        view.refresh(GROUP_AGGREGATE);

        Table table = lake.table("mv");
        assertThat(SnapshotUtil.currentAncestorIds(table).reversed()).containsSubsequence(Lists.transform(table.history(), HistoryEntry::snapshotId));
        assertThat(SnapshotUtil.snapshotAfter(table, compaction.snapshotId()).operation()).isEqualTo(DataOperations.REPLACE);

        table.expireSnapshots().expireSnapshotId(compaction.snapshotId()).commit();
        lake.assertSameRows("TABLE stock.${schema}.mv", TOTALS);
        above.refresh(ROW_BASED);
        lake.run("DELETE FROM t WHERE v = 1");
        view.refresh(GROUP_AGGREGATE);
    }
}
