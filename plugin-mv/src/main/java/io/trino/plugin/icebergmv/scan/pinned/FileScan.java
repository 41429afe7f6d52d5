package io.trino.plugin.icebergmv.scan.pinned;

import io.trino.plugin.icebergmv.changes.FileChange;
import io.trino.spi.connector.ColumnHandle;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Schema;

import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Chosen rows of chosen files of one table. It stays on the coordinator, and a {@link FileScanHandle} names it.
 *
 * @param fileSchema has every field that {@code columns} read
 * @param rows about how many there are
 */
public record FileScan(BaseTable table, Schema fileSchema, Map<String, ColumnHandle> columns, Supplier<List<FileChange>> files, long rows) {}
