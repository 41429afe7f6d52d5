package io.trino.plugin.icebergmv.connector;

import com.google.common.collect.ImmutableList;
import com.google.inject.Binder;
import com.google.inject.Inject;
import com.google.inject.Module;
import com.google.inject.Provider;
import com.google.inject.Provides;
import io.trino.plugin.base.classloader.ClassLoaderSafeConnectorMetadata;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.iceberg.catalog.TrinoCatalog;
import io.trino.plugin.icebergmv.catalog.TransactionMoment;
import io.trino.plugin.icebergmv.catalog.TransactionScope;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.foreign.ForeignViews;
import io.trino.plugin.icebergmv.foreign.TrinoViewRefreshes;
import io.trino.plugin.icebergmv.refresh.run.RefreshMetadata;
import io.trino.plugin.icebergmv.refresh.run.RefreshTarget;
import io.trino.plugin.icebergmv.scan.pinned.FileScanHandle;
import io.trino.plugin.icebergmv.scan.pinned.FileScanMetadata;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.plugin.icebergmv.scan.pinned.ScanStatistics;
import io.trino.plugin.icebergmv.scan.workaround.UnsplitReads;
import io.trino.plugin.icebergmv.security.ForwardingTrinoCatalog;
import io.trino.plugin.icebergmv.security.VersionedReads;
import io.trino.plugin.icebergmv.system.ExplainFunction;
import io.trino.plugin.icebergmv.trino.Compatibility;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.BaseTable;

import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.catalog.TransactionScope.TRANSACTION;

/**
 * Joins the parts of one transaction's {@link ConnectorMetadata}.
 */
final class MetadataModule
        implements Module
{
    @Override
    public void configure(Binder binder)
    {
        binder.bind(IcebergMetadata.class).toProvider(TablesProvider.class).in(TRANSACTION);
        List.of(
                ViewTransaction.class,
                PinnedScans.class,
                FileScanMetadata.class,
                ScanStatistics.class,
                RefreshDelegationMetadata.class,
                TableDdlMetadata.class,
                TrinoViewRefreshes.class,
                ViewDdlMetadata.class,
                ViewListingMetadata.class,
                ViewMetadataTables.class,
                ViewReadMetadata.class,
                ViewRefusalMetadata.class)
                .forEach(type -> binder.bind(type).in(TRANSACTION));
    }

    @Provides
    static ViewParts viewParts(
            Compatibility compatibility,
            ViewReadMetadata reads,
            RefreshDelegationMetadata refreshes,
            ViewDdlMetadata ddl,
            ViewRefusalMetadata refusal)
    {
        return new ViewParts(compatibility.isCompatible() ? List.of(reads, refreshes, ddl) : List.of(refusal));
    }

    @Provides
    static ConnectorMetadata metadata(
            IcebergMetadata tables,
            FileScanMetadata fileScans,
            RefreshMetadata refreshTargets,
            ViewParts views,
            ViewListingMetadata listings,
            ViewMetadataTables metadataTables,
            TableDdlMetadata tableDdl,
            TrinoViewRefreshes trinoViews,
            ScanStatistics statistics,
            SketchFunction sketchFunction,
            ForeignViews foreignViews,
            ViewCatalog catalog,
            VersionedReads versionedReads)
    {
        Map<Class<?>, ConnectorMetadata> handleOwners = Map.of(
                FileScanHandle.class, fileScans,
                RefreshTarget.class, refreshTargets,
                // The defaults are all that it needs
                ExplainFunction.Explanation.class, new ConnectorMetadata() {});
        List<ConnectorMetadata> parts = ImmutableList.<ConnectorMetadata>builder()
                .addAll(views.parts())
                .add(listings, metadataTables, tableDdl, trinoViews, statistics, new UnsplitReads(), sketchFunction.metadata(tables, refreshTargets))
                .build();
        ConnectorMetadata own = MetadataRouter.route(handleOwners, parts, tables);
        ConnectorMetadata withAwsViews = MetadataRouter.route(Map.of(), foreignViews.metadataAround(own, catalog, versionedReads), own);
        return new ClassLoaderSafeConnectorMetadata(withAwsViews, MetadataModule.class.getClassLoader());
    }

    record ViewParts(List<ConnectorMetadata> parts) {}

    record TablesProvider(IcebergMetadataFactories factories, TrinoCatalog catalog, TransactionMoment moment)
            implements Provider<IcebergMetadata>
    {
        @Inject
        TablesProvider {}

        @Override
        public IcebergMetadata get()
        {
            return factories.create(TransactionScope.identity(), new ForwardingTrinoCatalog(catalog)
            {
                @Override
                public BaseTable loadTable(ConnectorSession session, SchemaTableName name)
                {
                    return moment.rewind(name, super.loadTable(session, name));
                }
            });
        }
    }
}
