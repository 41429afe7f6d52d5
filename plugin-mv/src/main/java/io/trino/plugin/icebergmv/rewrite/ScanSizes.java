package io.trino.plugin.icebergmv.rewrite;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.ForIcebergMetadata;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.VarcharType;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.io.CloseableIterable;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.ExecutorService;

import static io.trino.plugin.iceberg.ExpressionConverter.isConvertibleToIcebergExpression;
import static io.trino.plugin.iceberg.ExpressionConverter.toIcebergExpression;
import static io.trino.plugin.iceberg.IcebergMetadataColumn.isMetadataColumnId;
import static io.trino.plugin.iceberg.IcebergSplitManager.ICEBERG_DOMAIN_COMPACTION_THRESHOLD;
import static io.trino.plugin.icebergmv.changes.SnapshotLineage.isOneFile;
import static io.trino.plugin.icebergmv.scan.FileFilters.withoutLists;

final class ScanSizes
{
    private final ViewCatalog catalog;
    private final ExecutorService executor;

    @Inject
    ScanSizes(ViewCatalog catalog, @ForIcebergMetadata ExecutorService executor)
    {
        this.catalog = catalog;
        this.executor = executor;
    }

    /**
     * The rows of the files that partitions and column bounds leave to read. Counting stops once past the limit.
     */
    long rows(ConnectorSession session, IcebergTableHandle handle, TupleDomain<ColumnHandle> predicate, long limit)
    {
        BaseTable table = catalog.table(session, handle.getSchemaTableName()).orElseThrow();
        TableMetadata metadata = table.operations().current();
        TupleDomain<IcebergColumnHandle> filter = predicate.transformKeys(IcebergColumnHandle.class::cast)
                .filter((column, domain) -> !isMetadataColumnId(column.getId()) && isConvertibleToIcebergExpression(domain))
                .simplify(ICEBERG_DOMAIN_COMPACTION_THRESHOLD)
                .transformDomains((_, domain) -> domain.getType() instanceof VarcharType ? withoutLists(domain) : domain);
        // Iceberg would bind the filter to an earlier snapshot's columns. Reading the manifests of one file takes about as long as reading it
        if (filter.isAll() || !handle.getSnapshotId().equals(SnapshotLineage.currentSnapshotId(metadata)) || isOneFile(metadata)) {
            return SnapshotLineage.recordCount(metadata, handle.getSnapshotId());
        }
        TableScan scan = table.newScan().filter(toIcebergExpression(filter)).planWith(executor);
        long rows = 0;
        try (CloseableIterable<FileScanTask> tasks = scan.planFiles()) {
            for (FileScanTask task : tasks) {
                rows += task.file().recordCount();
                if (rows > limit) {
                    break;
                }
            }
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return rows;
    }
}
