package io.trino.plugin.icebergmv.scan.workaround;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.scan.CappedSession;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.spi.connector.ConnectorSession;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.TypeUtil;

import java.util.Map;

/**
 * Trino asks a Parquet bloom filter for a value of the column's present type.
 * A file from before the column was widened hashed the narrow type, and would be skipped.
 */
public final class WidenedColumns
{
    private static final String PROPERTY = StoredFormat.PROPERTY_PREFIX + "widened";

    private WidenedColumns() {}

    /**
     * Workers know only one of the table's schemas, so the handle tells them.
     */
    public static IcebergTableHandle mark(IcebergTableHandle handle, TableMetadata table)
    {
        return table.schemas().size() > 1 && hasWidenedField(table) ? Handles.withProperty(handle, PROPERTY, "true") : handle;
    }

    static ConnectorSession forReading(ConnectorSession session, IcebergTableHandle table)
    {
        return table.getStorageProperties().containsKey(PROPERTY) ? new CappedSession(session, Map.of("parquet_use_bloom_filter", false)) : session;
    }

    private static boolean hasWidenedField(TableMetadata table)
    {
        SetMultimap<Integer, TypeID> types = HashMultimap.create();
        table.schemas().forEach(schema -> TypeUtil.indexById(schema.asStruct()).forEach((id, field) -> types.put(id, field.type().typeId())));
        return types.size() > types.keySet().size();
    }
}
