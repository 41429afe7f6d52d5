package io.trino.plugin.icebergmv.refresh.commit;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.CollectedStatistics;
import io.trino.plugin.iceberg.TableStatisticsWriter;
import io.trino.plugin.iceberg.aggregation.DataSketchStateSerializer;
import io.trino.plugin.icebergmv.catalog.StagedTable;
import io.trino.plugin.icebergmv.refresh.plan.RefreshPlan;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.statistics.ComputedStatistics;
import org.apache.datasketches.theta.CompactThetaSketch;
import org.apache.iceberg.GenericStatisticsFile;
import org.apache.iceberg.StatisticsFile;
import org.apache.iceberg.TableMetadata;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

import static io.trino.plugin.iceberg.TableStatisticsWriter.StatsUpdateMode.REPLACE;

/**
 * A view's counts of distinct values. A full refresh takes them, and an incremental one keeps them: a sketch cannot forget a row.
 */
public final class ViewStatistics
{
    private final TableStatisticsWriter writer;

    @Inject
    public ViewStatistics(TableStatisticsWriter writer)
    {
        this.writer = writer;
    }

    void stage(ConnectorSession session, RefreshPlan plan, Collection<ComputedStatistics> computed, StagedTable staged)
    {
        long snapshotId = staged.current().ref(StoredFormat.REFRESH_TAG).snapshotId();
        if (plan.effect() instanceof RefreshPlan.ReplaceAll) {
            Map<Integer, CompactThetaSketch> sketches = new HashMap<>();
            computed.forEach(statistics -> statistics.getColumnStatistics().forEach((column, sketch) -> sketches.put(
                    plan.table().schema().asStruct().caseInsensitiveField(column.getColumnName()).fieldId(),
                    DataSketchStateSerializer.deserialize(sketch, 0))));
            if (!sketches.isEmpty()) {
                StatisticsFile file = writer.writeStatisticsFile(session, staged.table(), snapshotId, REPLACE, new CollectedStatistics(sketches));
                staged.update(table -> TableMetadata.buildFrom(table).setStatistics(file).build());
            }
            return;
        }
        // The file would otherwise expire with the snapshot of the full refresh
        long previousId = plan.view().refreshedSnapshotId().orElseThrow();
        staged.current().statisticsFiles().stream()
                .filter(file -> file.snapshotId() == previousId && previousId != snapshotId)
                .findFirst()
                .map(file -> new GenericStatisticsFile(snapshotId, file.path(), file.fileSizeInBytes(), file.fileFooterSizeInBytes(), file.blobMetadata()))
                .ifPresent(file -> staged.update(table -> TableMetadata.buildFrom(table).removeStatistics(previousId).setStatistics(file).build()));
    }
}
