package io.trino.plugin.icebergmv.trino;

import io.trino.spi.connector.CatalogSchemaName;
import io.trino.spi.connector.ConnectorViewDefinition;

import java.util.List;
import java.util.Optional;

/**
 * A query with all that its names depend on.
 *
 * @param owner whose rights apply; the session's own user if empty
 */
public record StoredQuery(String sql, Optional<String> catalog, Optional<String> schema, List<CatalogSchemaName> path, Optional<String> owner)
{
    public static StoredQuery of(ConnectorViewDefinition view)
    {
        return new StoredQuery(view.getOriginalSql(), view.getCatalog(), view.getSchema(), view.getPath(), view.getOwner());
    }

    public StoredQuery withSql(String newSql)
    {
        return new StoredQuery(newSql, catalog, schema, path, owner);
    }

    public StoredQuery asSessionUser()
    {
        return new StoredQuery(sql, catalog, schema, path, Optional.empty());
    }
}
