package io.trino.plugin.icebergmv.connector;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.iceberg.IcebergTableName;
import io.trino.plugin.iceberg.TableType;
import io.trino.plugin.iceberg.catalog.TrinoCatalog;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.catalog.glue.ForeignEntries;
import io.trino.plugin.icebergmv.security.ForwardingTrinoCatalog;
import io.trino.plugin.icebergmv.trino.Caller;
import io.trino.plugin.icebergmv.view.StoredFormat;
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
import io.trino.spi.security.AccessDeniedException;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.TableMetadata;

import java.util.List;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * Iceberg's metadata tables, such as {@code "view$files"}, without what a view keeps from its readers.
 */
final class ViewMetadataTables
        implements ConnectorMetadata
{
    private final IcebergMetadata tables;
    private final ViewCatalog catalog;
    private final ForeignEntries foreignEntries;
    private final IcebergMetadataFactories metadataFactories;

    @Inject
    ViewMetadataTables(
            IcebergMetadata tables,
            ViewCatalog catalog,
            ForeignEntries foreignEntries,
            IcebergMetadataFactories metadataFactories)
    {
        this.tables = tables;
        this.catalog = catalog;
        this.foreignEntries = foreignEntries;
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
        Optional<BaseTable> view = catalog.table(session, viewName).filter(found -> StoredFormat.isView(found.operations().current()));
        if (view.isEmpty() && foreignEntries.awsView(viewName).isEmpty()) {
            return whole;
        }
        // These tables hold counts of rows and the bounds of columns. A handle was checked when it was made, maybe for a logical view's definer
        if (!Caller.holdsSystemTableHandle() && !catalog.mayReadAll(session, viewName)) {
            throw new AccessDeniedException("Cannot select from %s without the right to all of %s, with no row filter or mask".formatted(name, viewName));
        }
        if (view.isEmpty()) {
            return whole;
        }
        // Trino's table of files fails without a snapshot, which a view lacks until its first refresh
        if (view.get().currentSnapshot() == null && IcebergTableName.tableTypeFrom(name.getTableName()) == TableType.FILES) {
            return Optional.of(new EmptyTable(whole.get().getTableMetadata()));
        }
        BaseTable shown = withoutHiddenState(view.get());
        TrinoCatalog showing = new ForwardingTrinoCatalog(catalog.trinoCatalog())
        {
            @Override
            public BaseTable loadTable(ConnectorSession session, SchemaTableName name)
            {
                return shown;
            }
        };
        return metadataFactories.create(session.getIdentity(), showing).getSystemTable(session, name);
    }

    private static BaseTable withoutHiddenState(BaseTable table)
    {
        TableMetadata metadata = table.operations().current();
        List<Long> hidden = metadata.snapshots().stream()
                .filter(StoredFormat::isPrivate)
                .map(Snapshot::snapshotId)
                .collect(toImmutableList());
        TableMetadata shown = TableMetadata.buildFrom(metadata)
                .removeSnapshots(hidden)
                .removeProperties(Set.of(StoredFormat.HISTORY_PROPERTY))
                .discardChanges()
                .withMetadataLocation(metadata.metadataFileLocation())
                .build();
        return new BaseTable(new StaticTableOperations(shown, table.io(), table.locationProvider()), table.name(), _ -> {});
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
