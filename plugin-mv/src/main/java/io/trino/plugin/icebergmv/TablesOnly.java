package io.trino.plugin.icebergmv;

import com.google.common.reflect.Reflection;
import io.trino.plugin.iceberg.IcebergTableProperties;
import io.trino.plugin.iceberg.catalog.TrinoCatalog;
import io.trino.plugin.iceberg.catalog.TrinoCatalogFactory;
import io.trino.plugin.icebergmv.catalog.ForeignEntries;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;

import java.util.Map;
import java.util.Optional;

import static io.trino.spi.StandardErrorCode.INVALID_TABLE_PROPERTY;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static java.util.Locale.ENGLISH;

/**
 * Keeps the statements and procedures that are meant for tables away from views.
 */
final class TablesOnly
{
    private TablesOnly() {}

    /**
     * A catalog for procedures, which the engine does not check for views.
     */
    static TrinoCatalogFactory guard(TrinoCatalogFactory catalogs, ForeignEntries foreignEntries)
    {
        return identity -> {
            TrinoCatalog catalog = catalogs.create(identity);
            return Reflection.newProxy(TrinoCatalog.class, (_, method, arguments) -> {
                // A view names its owner, whose rights a copy of it would run with
                if (method.getName().equals("registerTable") && StoredFormat.isView((TableMetadata) arguments[2])) {
                    throw new TrinoException(NOT_SUPPORTED, "Cannot register a materialized view as a table. Use CREATE MATERIALIZED VIEW");
                }
                // So could the parameters of a Hive table that is migrated
                if (method.getName().equals("newCreateTableTransaction")) {
                    checkProperties(Map.of(IcebergTableProperties.EXTRA_PROPERTIES_PROPERTY, arguments[arguments.length - 1]));
                }
                if (method.getName().equals("unregisterTable") && (isView(catalog, (ConnectorSession) arguments[0], (SchemaTableName) arguments[1]) || foreignEntries.awsView((SchemaTableName) arguments[1]).isPresent())) {
                    throw notATable((SchemaTableName) arguments[1]);
                }
                Object result = MetadataRouter.call(catalog, method, arguments);
                if (result instanceof BaseTable table && (StoredFormat.isView(table.operations().current()) || foreignEntries.awsView((SchemaTableName) arguments[1]).isPresent())) {
                    throw notATable((SchemaTableName) arguments[1]);
                }
                return result;
            });
        };
    }

    static void checkProperties(Map<String, ?> tableProperties)
    {
        Object value = tableProperties.get(IcebergTableProperties.EXTRA_PROPERTIES_PROPERTY);
        if ((value instanceof Optional<?> optional ? optional.orElse(null) : value) instanceof Map<?, ?> extraProperties) {
            extraProperties.keySet().stream().map(Object::toString).filter(key -> key.toLowerCase(ENGLISH).startsWith(StoredFormat.PROPERTY_PREFIX)).findFirst().ifPresent(key -> {
                throw new TrinoException(INVALID_TABLE_PROPERTY, "Illegal key in extra_properties: %s is reserved for materialized views".formatted(key));
            });
        }
    }

    private static TrinoException notATable(SchemaTableName name)
    {
        return new TrinoException(NOT_SUPPORTED, "%s is a materialized view, not a table".formatted(name));
    }

    private static boolean isView(TrinoCatalog catalog, ConnectorSession session, SchemaTableName name)
    {
        try {
            return StoredFormat.isView(catalog.loadTable(session, name).operations().current());
        }
        catch (TrinoException _) {
            // Unregistering is the way out for a table that cannot be read
            return false;
        }
    }
}
