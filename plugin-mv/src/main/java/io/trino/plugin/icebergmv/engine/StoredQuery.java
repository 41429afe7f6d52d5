package io.trino.plugin.icebergmv.engine;

import io.trino.spi.connector.CatalogSchemaName;

import java.util.List;
import java.util.Optional;

/**
 * A query with all that its names depend on.
 *
 * @param owner whose rights apply; the session's own user if empty
 */
public record StoredQuery(String sql, Optional<String> catalog, Optional<String> schema, List<CatalogSchemaName> path, Optional<String> owner) {}
