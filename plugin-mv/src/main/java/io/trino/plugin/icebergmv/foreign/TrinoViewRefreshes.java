package io.trino.plugin.icebergmv.foreign;

import com.google.inject.Inject;
import io.airlift.slice.Slice;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.security.EncryptedSources;
import io.trino.spi.RefreshType;
import io.trino.spi.connector.ConnectorInsertTableHandle;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorOutputMetadata;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.RetryMode;
import io.trino.spi.statistics.ComputedStatistics;

import java.util.Collection;
import java.util.List;
import java.util.Optional;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * The refresh of a view that Trino's own connector made. That code knows only its own kind of scan,
 * so it is told that any other, such as one of this connector's views, is a source that it cannot track.
 */
public final class TrinoViewRefreshes
        implements ConnectorMetadata
{
    private final IcebergMetadata tables;
    private final ViewCatalog catalog;

    @Inject
    public TrinoViewRefreshes(IcebergMetadata tables, ViewCatalog catalog)
    {
        this.tables = tables;
        this.catalog = catalog;
    }

    @Override
    public ConnectorInsertTableHandle beginRefreshMaterializedView(
            ConnectorSession session,
            ConnectorTableHandle table,
            List<ConnectorTableHandle> sources,
            boolean hasForeignSources,
            RetryMode retryMode,
            RefreshType refreshType)
    {
        List<ConnectorTableHandle> plain = plain(sources);
        for (ConnectorTableHandle source : plain) {
            if (source instanceof IcebergTableHandle read) {
                EncryptedSources.checkTable(catalog.qualified(read.getSchemaTableName()), read.getStorageProperties());
            }
        }
        return tables.beginRefreshMaterializedView(session, table, plain, hasForeignSources || plain.size() < sources.size(), retryMode, refreshType);
    }

    @Override
    public Optional<ConnectorOutputMetadata> finishRefreshMaterializedView(
            ConnectorSession session,
            ConnectorTableHandle table,
            ConnectorInsertTableHandle insert,
            Collection<Slice> fragments,
            Collection<ComputedStatistics> statistics,
            List<ConnectorTableHandle> sources,
            boolean hasForeignSources,
            boolean hasTableFunctions,
            boolean hasNonDeterministicFunctions)
    {
        List<ConnectorTableHandle> plain = plain(sources);
        return tables.finishRefreshMaterializedView(
                session,
                table,
                insert,
                fragments,
                statistics,
                plain,
                hasForeignSources || plain.size() < sources.size(),
                hasTableFunctions,
                hasNonDeterministicFunctions);
    }

    private static List<ConnectorTableHandle> plain(List<ConnectorTableHandle> sources)
    {
        return sources.stream().filter(source -> !Handles.isPinned(source)).collect(toImmutableList());
    }
}
