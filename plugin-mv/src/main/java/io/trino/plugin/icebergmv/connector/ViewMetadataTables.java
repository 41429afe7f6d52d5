package io.trino.plugin.icebergmv.connector;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.iceberg.IcebergTableName;
import io.trino.plugin.iceberg.TableType;
import io.trino.plugin.iceberg.catalog.TrinoCatalog;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.security.ForwardingTrinoCatalog;
import io.trino.plugin.icebergmv.security.MetadataTableRights;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.EmptyPageSource;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.SystemTable;
import io.trino.spi.metrics.Distribution;
import io.trino.spi.predicate.TupleDomain;
import org.apache.iceberg.BaseTable;

import java.util.Optional;

/**
 * Iceberg's metadata tables, such as {@code "view$files"}, without what a view keeps from its readers.
 */
final class ViewMetadataTables
        implements ConnectorMetadata
{
    private final IcebergMetadata tables;
    private final ViewCatalog catalog;
    private final MetadataTableRights rights;
    private final IcebergMetadataFactories metadataFactories;

    @Inject
    ViewMetadataTables(
            IcebergMetadata tables,
            ViewCatalog catalog,
            MetadataTableRights rights,
            IcebergMetadataFactories metadataFactories)
    {
        this.tables = tables;
        this.catalog = catalog;
        this.rights = rights;
        this.metadataFactories = metadataFactories;
    }

    @Override
    public Optional<SystemTable> getSystemTable(ConnectorSession session, SchemaTableName name)
    {
        // It loads the table, so that the look below costs no call to the catalog
        Optional<SystemTable> whole = tables.getSystemTable(session, name);
        if (whole.isEmpty()) {
            return whole;
        }
        SchemaTableName viewName = new SchemaTableName(name.getSchemaName(), IcebergTableName.tableNameFrom(name.getTableName()));
        Optional<BaseTable> view = rights.check(session, name, viewName);
        if (view.isEmpty()) {
            return whole;
        }
        // Trino's table of files fails without a snapshot, which a view lacks until its first refresh
        if (view.get().currentSnapshot() == null && IcebergTableName.tableTypeFrom(name.getTableName()) == TableType.FILES) {
            return Optional.of(new EmptyTable(whole.get().getTableMetadata()));
        }
        TrinoCatalog showing = new ForwardingTrinoCatalog(catalog.trinoCatalog())
        {
            @Override
            public BaseTable loadTable(ConnectorSession session, SchemaTableName name)
            {
                return view.get();
            }
        };
        return metadataFactories.create(session.getIdentity(), showing).getSystemTable(session, name);
    }

    private record EmptyTable(ConnectorTableMetadata metadata)
            implements SystemTable
    {
        @Override
        public Distribution getDistribution()
        {
            return Distribution.SINGLE_COORDINATOR;
        }

        @Override
        public ConnectorTableMetadata getTableMetadata()
        {
            return metadata;
        }

        @Override
        public ConnectorPageSource pageSource(ConnectorTransactionHandle transaction, ConnectorSession session, TupleDomain<Integer> constraint)
        {
            return new EmptyPageSource();
        }
    }
}
