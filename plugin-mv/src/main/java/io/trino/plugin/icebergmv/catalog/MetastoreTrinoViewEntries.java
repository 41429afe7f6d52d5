package io.trino.plugin.icebergmv.catalog;

import com.google.inject.Inject;
import io.trino.metastore.HiveMetastore;
import io.trino.metastore.HiveMetastoreFactory;
import io.trino.metastore.RawHiveMetastoreFactory;
import io.trino.metastore.Table;
import io.trino.plugin.hive.metastore.MetastoreUtil;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.MaterializedViewNotFoundException;
import io.trino.spi.connector.SchemaTableName;

import java.util.Map;
import java.util.Optional;

import static io.trino.metastore.PrincipalPrivileges.NO_PRIVILEGES;
import static io.trino.plugin.hive.TableType.EXTERNAL_TABLE;
import static io.trino.plugin.iceberg.catalog.AbstractIcebergTableOperations.ICEBERG_METASTORE_STORAGE_FORMAT;
import static io.trino.plugin.iceberg.catalog.AbstractIcebergTableOperations.toHiveColumns;
import static org.apache.iceberg.BaseMetastoreTableOperations.METADATA_LOCATION_PROP;
import static org.apache.iceberg.BaseMetastoreTableOperations.TABLE_TYPE_PROP;

/**
 * For a Hive metastore and the embedded catalog, the only others in which Trino's own connector makes views.
 */
public final class MetastoreTrinoViewEntries
        implements TrinoViewEntries
{
    private final Optional<HiveMetastoreFactory> metastores;

    @Inject
    public MetastoreTrinoViewEntries(@RawHiveMetastoreFactory Optional<HiveMetastoreFactory> metastores)
    {
        this.metastores = metastores;
    }

    @Override
    public Swap prepareSwap(ConnectorSession session, SchemaTableName name)
    {
        HiveMetastore metastore = metastores.orElseThrow(() -> new MaterializedViewNotFoundException(name)).createMetastore(Optional.of(session.getIdentity()));
        Table entry = metastore.getTable(name.getSchemaName(), name.getTableName()).orElseThrow(() -> new MaterializedViewNotFoundException(name));
        return (table, location) -> {
            // A metastore has no conditional update
            if (!metastore.getTable(name.getSchemaName(), name.getTableName()).equals(Optional.of(entry))) {
                throw TrinoViewEntries.conflict(name, null);
            }
            Table replacement = Table.builder(entry)
                    .setTableType(EXTERNAL_TABLE.name())
                    .setViewOriginalText(Optional.empty())
                    .setViewExpandedText(Optional.empty())
                    .setDataColumns(toHiveColumns(table.schema().columns()))
                    .withStorage(storage -> storage.setLocation(table.location()).setStorageFormat(ICEBERG_METASTORE_STORAGE_FORMAT))
                    .setParameters(Map.of("EXTERNAL", "TRUE", TABLE_TYPE_PROP, "ICEBERG", METADATA_LOCATION_PROP, location))
                    .build();
            metastore.replaceTable(
                    name.getSchemaName(),
                    name.getTableName(),
                    replacement,
                    entry.getOwner().map(MetastoreUtil::buildInitialPrivilegeSet).orElse(NO_PRIVILEGES),
                    Map.of());
        };
    }
}
