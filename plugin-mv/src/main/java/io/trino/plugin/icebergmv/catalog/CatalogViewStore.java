package io.trino.plugin.icebergmv.catalog;

import com.google.common.collect.Maps;
import com.google.inject.Inject;
import io.trino.plugin.iceberg.CatalogType;
import io.trino.plugin.iceberg.IcebergConfig;
import io.trino.plugin.iceberg.catalog.TrinoCatalog;
import io.trino.plugin.iceberg.catalog.TrinoCatalogFactory;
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

/**
 * Keeps views in any Iceberg catalog, through its own table operations.
 */
public final class CatalogViewStore
        implements ViewStore
{
    private final TrinoCatalogFactory catalogFactory;
    private final boolean isRest;

    @Inject
    public CatalogViewStore(TrinoCatalogFactory catalogFactory, IcebergConfig config)
    {
        this.catalogFactory = catalogFactory;
        this.isRest = config.getCatalogType() == CatalogType.REST;
    }

    @Override
    public TableOperations operations(ConnectorSession session, SchemaTableName name)
    {
        return catalog(session).loadTable(session, name).operations();
    }

    @Override
    public Transaction newCreateTransaction(ConnectorSession session, SchemaTableName name, TableLayout layout, Optional<String> location, Map<String, String> properties)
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
    public boolean isMarkedAsView(SchemaTableName name)
    {
        return false;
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
