package io.trino.plugin.icebergmv.security;

import com.google.inject.Inject;
import com.google.inject.Provider;
import io.trino.plugin.iceberg.IcebergTableProperties;
import io.trino.plugin.iceberg.catalog.TrinoCatalog;
import io.trino.plugin.iceberg.catalog.TrinoCatalogFactory;
import io.trino.plugin.icebergmv.catalog.TransactionScope;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.catalog.ViewStore;
import io.trino.plugin.icebergmv.catalog.glue.ForeignEntries;
import io.trino.plugin.icebergmv.trino.Caller;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.security.ConnectorIdentity;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.Transaction;

import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static io.trino.spi.StandardErrorCode.INVALID_TABLE_PROPERTY;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static java.util.Locale.ENGLISH;

/**
 * The catalog of the procedures and functions that are meant for tables, which the engine does not check for views.
 */
public final class TablesOnly
        extends ForwardingTrinoCatalog
{
    private final ViewCatalog catalog;
    private final ViewLocations locations;
    private final ViewDirectory directory;
    private final ViewStore store;
    private final ForeignEntries foreignEntries;

    @Inject
    TablesOnly(
            ViewCatalog catalog,
            ViewLocations locations,
            ViewDirectory directory,
            ViewStore store,
            ForeignEntries foreignEntries)
    {
        super(catalog.trinoCatalog());
        this.catalog = catalog;
        this.locations = locations;
        this.directory = directory;
        this.store = store;
        this.foreignEntries = foreignEntries;
    }

    public static void checkProperties(Map<String, ?> tableProperties)
    {
        Object value = tableProperties.get(IcebergTableProperties.EXTRA_PROPERTIES_PROPERTY);
        if ((value instanceof Optional<?> optional ? optional.orElse(null) : value) instanceof Map<?, ?> extraProperties) {
            checkKeys(extraProperties.keySet());
        }
    }

    @Override
    public BaseTable loadTable(ConnectorSession session, SchemaTableName name)
    {
        BaseTable table = super.loadTable(session, name);
        if (StoredFormat.isView(table.operations().current()) || isAwsView(name)) {
            throw notATable(name);
        }
        // The analyzer does not count what a table function reads among a view's sources
        if (Caller.isInspection()) {
            EncryptedSources.checkTable(catalog.qualified(name), table.properties());
        }
        return table;
    }

    @Override
    public void registerTable(ConnectorSession session, SchemaTableName name, TableMetadata table)
    {
        // A view names its owner, whose rights a copy of it would run with
        if (StoredFormat.isView(table)) {
            throw new TrinoException(NOT_SUPPORTED, "Cannot register a materialized view as a table. Use CREATE MATERIALIZED VIEW");
        }
        locations.checkApart(session, table.location());
        super.registerTable(session, name, table);
    }

    @Override
    public void unregisterTable(ConnectorSession session, SchemaTableName name)
    {
        if (isOwnView(session, name) || isAwsView(name)) {
            throw notATable(name);
        }
        super.unregisterTable(session, name);
    }

    @Override
    public Transaction newCreateTableTransaction(
            ConnectorSession session,
            SchemaTableName name,
            Schema schema,
            PartitionSpec partitionSpec,
            SortOrder sortOrder,
            Optional<String> location,
            Map<String, String> properties)
    {
        // The parameters of a Hive table that is migrated could make a view of it
        checkKeys(properties.keySet());
        location.ifPresent(place -> locations.checkApart(session, place));
        return super.newCreateTableTransaction(session, name, schema, partitionSpec, sortOrder, location, properties);
    }

    private boolean isOwnView(ConnectorSession session, SchemaTableName name)
    {
        try {
            return catalog.find(session, name).isPresent();
        }
        catch (TrinoException _) {
            // Unregistering is the way out for a table that cannot be read
            return directory.find(name).isPresent() || store.isMarkedAsView(session, name);
        }
    }

    private boolean isAwsView(SchemaTableName name)
    {
        return foreignEntries.awsView(name).isPresent();
    }

    private static void checkKeys(Set<?> keys)
    {
        for (Object key : keys) {
            if (key.toString().toLowerCase(ENGLISH).startsWith(StoredFormat.PROPERTY_PREFIX)) {
                throw new TrinoException(INVALID_TABLE_PROPERTY, "Illegal key in extra_properties: %s is reserved for materialized views".formatted(key));
            }
        }
    }

    private static TrinoException notATable(SchemaTableName name)
    {
        return new TrinoException(NOT_SUPPORTED, "%s is a materialized view, not a table".formatted(name));
    }

    public record Factory(Provider<TablesOnly> catalogs)
            implements TrinoCatalogFactory
    {
        @Inject
        public Factory {}

        @Override
        public TrinoCatalog create(ConnectorIdentity identity)
        {
            return TransactionScope.open(identity, catalogs);
        }
    }
}
