package io.trino.plugin.icebergmv.scan.pinned;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.statistics.ColumnStatistics;
import io.trino.spi.statistics.Estimate;
import io.trino.spi.statistics.TableStatistics;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Table;

import java.util.Map;
import java.util.Optional;

import static io.trino.plugin.iceberg.TableStatisticsReader.readNdvs;

/**
 * Statistics for the scans of an incremental refresh, from table metadata alone: reading every manifest would cost as much as the table is large.
 */
public final class ScanStatistics
        implements ConnectorMetadata
{
    private final ViewCatalog catalog;
    private final IcebergMetadata tables;

    @Inject
    public ScanStatistics(ViewCatalog catalog, IcebergMetadata tables)
    {
        this.catalog = catalog;
        this.tables = tables;
    }

    @Override
    public TableStatistics getTableStatistics(ConnectorSession session, ConnectorTableHandle handle)
    {
        if (!Handles.isPruned(handle)) {
            return tables.getTableStatistics(session, handle);
        }
        IcebergTableHandle scan = (IcebergTableHandle) handle;
        BaseTable table = catalog.table(session, scan.getSchemaTableName()).orElseThrow();
        long rows = SnapshotLineage.recordCount(table.operations().current(), scan.getSnapshotId());
        return of(table, rows, Maps.toMap(scan.getProjectedColumns(), IcebergColumnHandle::getId));
    }

    static TableStatistics of(Table table, long rows, Map<? extends ColumnHandle, Integer> fieldIds)
    {
        Map<Integer, Long> distinctValues = table.currentSnapshot() == null
                ? Map.of()
                : readNdvs(table, table.currentSnapshot().snapshotId(), ImmutableSet.copyOf(fieldIds.values()));
        TableStatistics.Builder statistics = TableStatistics.builder().setRowCount(Estimate.of(rows));
        fieldIds.forEach((column, fieldId) -> Optional.ofNullable(distinctValues.get(fieldId)).ifPresent(count -> statistics.setColumnStatistics(
                column,
                ColumnStatistics.builder().setNullsFraction(Estimate.zero()).setDistinctValuesCount(Estimate.of(Math.min(rows, count))).build())));
        return statistics.build();
    }
}
