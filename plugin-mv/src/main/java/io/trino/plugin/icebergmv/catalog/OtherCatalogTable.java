package io.trino.plugin.icebergmv.catalog;

import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.spi.connector.ConnectorTableHandle;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.TableMetadata;

import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * An Iceberg table as another catalog's handle describes it.
 */
public record OtherCatalogTable(String location, String schemaJson, OptionalLong snapshotId, Map<String, String> properties)
{
    // Another plugin has its own copy of the handle's class
    @SuppressWarnings("unchecked")
    public static Optional<OtherCatalogTable> of(ConnectorTableHandle handle)
    {
        Class<?> type = handle.getClass();
        if (!type.getName().equals(IcebergTableHandle.class.getName())) {
            return Optional.empty();
        }
        try {
            return Optional.of(new OtherCatalogTable(
                    (String) type.getMethod("getTableLocation").invoke(handle),
                    (String) type.getMethod("getTableSchemaJson").invoke(handle),
                    (OptionalLong) type.getMethod("getSnapshotId").invoke(handle),
                    (Map<String, String>) type.getMethod("getStorageProperties").invoke(handle)));
        }
        catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Cannot read the handle of another Iceberg catalog", e);
        }
    }

    // A commit can come between the two catalogs' loads. Snapshot ids are random, so having the snapshot is proof enough
    boolean isOf(TableMetadata table)
    {
        return location.equals(table.location())
                && schemaJson.equals(SchemaParser.toJson(table.schema()))
                && (snapshotId.isPresent() ? table.snapshot(snapshotId.getAsLong()) != null : table.currentSnapshot() == null);
    }
}
