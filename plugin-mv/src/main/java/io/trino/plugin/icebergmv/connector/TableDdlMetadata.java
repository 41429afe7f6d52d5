package io.trino.plugin.icebergmv.connector;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.iceberg.procedure.IcebergAddFilesFromTableHandle;
import io.trino.plugin.iceberg.procedure.IcebergAddFilesHandle;
import io.trino.plugin.iceberg.procedure.IcebergTableExecuteHandle;
import io.trino.plugin.icebergmv.catalog.ResourceLinks;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.security.TablesOnly;
import io.trino.plugin.icebergmv.security.ViewLocations;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorAccessControl;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorOutputTableHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableExecuteHandle;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTableLayout;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.RetryMode;
import io.trino.spi.connector.SaveMode;
import io.trino.spi.connector.SchemaTableName;

import java.util.Map;
import java.util.Optional;

import static io.trino.spi.StandardErrorCode.ALREADY_EXISTS;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;

/**
 * Keeps the statements that make and change tables from taking a view's name, properties or files, or the files behind a resource link.
 */
final class TableDdlMetadata
        implements ConnectorMetadata
{
    private final IcebergMetadata tables;
    private final ViewCatalog catalog;
    private final ResourceLinks links;
    private final ViewLocations locations;

    @Inject
    TableDdlMetadata(IcebergMetadata tables, ViewCatalog catalog, ResourceLinks links, ViewLocations locations)
    {
        this.tables = tables;
        this.catalog = catalog;
        this.links = links;
        this.locations = locations;
    }

    @Override
    public void createTable(ConnectorSession session, ConnectorTableMetadata table, SaveMode saveMode)
    {
        checkNewTable(session, table, saveMode == SaveMode.REPLACE);
        tables.createTable(session, table, saveMode);
    }

    @Override
    public ConnectorOutputTableHandle beginCreateTable(
            ConnectorSession session,
            ConnectorTableMetadata table,
            Optional<ConnectorTableLayout> layout,
            RetryMode retryMode,
            boolean replace)
    {
        checkNewTable(session, table, replace);
        return tables.beginCreateTable(session, table, layout, retryMode, replace);
    }

    @Override
    public void dropTable(ConnectorSession session, ConnectorTableHandle table)
    {
        if (!links.dropTableLink(tables.getTableName(session, table))) {
            tables.dropTable(session, table);
        }
    }

    @Override
    public void renameTable(ConnectorSession session, ConnectorTableHandle table, SchemaTableName target)
    {
        // The new name would be a second table on the files of the link's target
        SchemaTableName source = tables.getTableName(session, table);
        if (links.isTableLink(source)) {
            throw ResourceLinks.refusal(source);
        }
        tables.renameTable(session, table, target);
    }

    @Override
    public void setTableProperties(ConnectorSession session, ConnectorTableHandle table, Map<String, Optional<Object>> properties)
    {
        TablesOnly.checkProperties(properties);
        tables.setTableProperties(session, table, properties);
    }

    @Override
    public Optional<ConnectorTableExecuteHandle> getTableHandleForExecute(
            ConnectorSession session,
            ConnectorAccessControl accessControl,
            ConnectorTableHandle table,
            String procedure,
            Map<String, Object> properties,
            RetryMode retryMode)
    {
        Optional<ConnectorTableExecuteHandle> handle = tables.getTableHandleForExecute(session, accessControl, table, procedure, properties, retryMode);
        handle.flatMap(found -> adoptedLocation((IcebergTableExecuteHandle) found)).ifPresent(location -> locations.checkApart(session, location));
        return handle;
    }

    private static Optional<String> adoptedLocation(IcebergTableExecuteHandle handle)
    {
        return switch (handle.procedureHandle()) {
            case IcebergAddFilesHandle files -> Optional.of(files.location());
            case IcebergAddFilesFromTableHandle files -> files.table().getStorage().getOptionalLocation();
            default -> Optional.empty();
        };
    }

    private void checkNewTable(ConnectorSession session, ConnectorTableMetadata table, boolean replace)
    {
        TablesOnly.checkProperties(table.getProperties());
        if (!catalog.isUnused(table.getTable()) && catalog.find(session, table.getTable()).isPresent()) {
            // The engine takes ALREADY_EXISTS from a replace for success
            throw new TrinoException(
                    replace ? NOT_SUPPORTED : ALREADY_EXISTS,
                    "Cannot %s table %s: a materialized view with that name already exists".formatted(replace ? "replace" : "create", table.getTable()));
        }
        locations.checkNewTable(session, catalog, table, replace);
    }
}
