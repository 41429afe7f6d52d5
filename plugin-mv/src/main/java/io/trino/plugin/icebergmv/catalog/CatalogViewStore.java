package io.trino.plugin.icebergmv.catalog;

import com.google.common.collect.Maps;
import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.trino.metastore.HiveMetastore;
import io.trino.metastore.HiveMetastoreFactory;
import io.trino.metastore.PrincipalPrivileges;
import io.trino.metastore.RawHiveMetastoreFactory;
import io.trino.metastore.Table;
import io.trino.plugin.hive.metastore.MetastoreUtil;
import io.trino.plugin.iceberg.CatalogType;
import io.trino.plugin.iceberg.IcebergConfig;
import io.trino.plugin.iceberg.catalog.TrinoCatalog;
import io.trino.plugin.iceberg.catalog.TrinoCatalogFactory;
import io.trino.plugin.icebergmv.catalog.ViewStore.Hint;
import io.trino.plugin.icebergmv.catalog.ViewStore.ListedTable;
import io.trino.plugin.icebergmv.catalog.rest.RestCommitFence;
import io.trino.plugin.icebergmv.view.TableLayout;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.Transaction;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import static com.google.common.base.Suppliers.memoize;
import static io.trino.metastore.PrincipalPrivileges.NO_PRIVILEGES;
import static org.apache.iceberg.BaseMetastoreTableOperations.METADATA_LOCATION_PROP;
import static org.apache.iceberg.BaseMetastoreTableOperations.PREVIOUS_METADATA_LOCATION_PROP;

/**
 * Keeps views in any Iceberg catalog, through its own table operations.
 */
public final class CatalogViewStore
        implements ViewStore
{
    private static final Logger log = Logger.get(CatalogViewStore.class);

    private final TrinoCatalogFactory catalogFactory;
    private final Optional<HiveMetastoreFactory> metastores;
    private final MetadataFiles metadataFiles;
    private final boolean isRest;

    @Inject
    public CatalogViewStore(
            TrinoCatalogFactory catalogFactory,
            @RawHiveMetastoreFactory Optional<HiveMetastoreFactory> metastores,
            MetadataFiles metadataFiles,
            IcebergConfig config)
    {
        this.catalogFactory = catalogFactory;
        this.metastores = metastores;
        this.metadataFiles = metadataFiles;
        this.isRest = config.getCatalogType() == CatalogType.REST;
    }

    @Override
    public TableOperations operations(ConnectorSession session, SchemaTableName name)
    {
        return catalog(session).loadTable(session, name).operations();
    }

    @Override
    public Transaction newCreateTransaction(
            ConnectorSession session,
            SchemaTableName name,
            TableLayout layout,
            Optional<String> location,
            Map<String, String> properties)
    {
        return catalog(session).newCreateTableTransaction(session, name, layout.schema(), layout.spec(), layout.sortOrder(), location, properties);
    }

    @Override
    public void fence(StagedTable staged, TableMetadata base)
    {
        if (isRest) {
            RestCommitFence.add(staged, base);
        }
    }

    @Override
    public void rename(ConnectorSession session, SchemaTableName source, SchemaTableName target)
    {
        catalog(session).renameTable(session, source, target);
    }

    @Override
    public boolean claimFiles(ConnectorSession session, SchemaTableName name)
    {
        // A rename is atomic here
        return true;
    }

    @Override
    public boolean isMarkedAsView(ConnectorSession session, SchemaTableName name)
    {
        return metastore(session)
                .flatMap(metastore -> metastore.getTable(name.getSchemaName(), name.getTableName()))
                .filter(entry -> EntryMarks.isView(entry.getParameters(), location -> metadataFiles.read(metadataFiles.io(session), location)))
                .isPresent();
    }

    @Override
    public void markAsView(ConnectorSession session, SchemaTableName name)
    {
        try {
            metastore(session).ifPresent(metastore -> mark(metastore, name));
        }
        catch (RuntimeException e) {
            log.warn(e, "Cannot mark %s as a materialized view in the metastore", name);
        }
    }

    // Later commits keep the entry's parameters
    private static void mark(HiveMetastore metastore, SchemaTableName name)
    {
        Table entry = metastore.getTable(name.getSchemaName(), name.getTableName()).orElseThrow();
        Table marked = Table.builder(entry)
                .setParameter(EntryMarks.VIEW_PARAMETER, "true")
                // The embedded catalog refuses the update unless the entry is still at this file
                .setParameter(PREVIOUS_METADATA_LOCATION_PROP, Optional.ofNullable(entry.getParameters().get(METADATA_LOCATION_PROP)))
                .build();
        PrincipalPrivileges privileges = entry.getOwner().map(MetastoreUtil::buildInitialPrivilegeSet).orElse(NO_PRIVILEGES);
        metastore.replaceTable(name.getSchemaName(), name.getTableName(), marked, privileges, Map.of());
    }

    private Optional<HiveMetastore> metastore(ConnectorSession session)
    {
        return metastores.map(factory -> factory.createMetastore(Optional.of(session.getIdentity())));
    }

    @Override
    public Map<SchemaTableName, ListedTable> list(ConnectorSession session, TrinoCatalog catalog, String schema)
    {
        return Maps.toMap(
                catalog.listIcebergTables(session, List.of(schema)),
                name -> new ListedTable(Hint.UNKNOWN, memoize(() -> catalog.loadTable(session, name).operations().current())));
    }

    // A catalog remembers the tables that it has loaded
    private TrinoCatalog catalog(ConnectorSession session)
    {
        return catalogFactory.create(session.getIdentity());
    }
}
