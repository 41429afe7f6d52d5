package io.trino.server.mv.catalog;

import io.trino.spi.connector.CatalogSchemaName;

import java.util.List;
import java.util.Optional;

/**
 * SQL from a catalog, with all that its names depend on.
 */
public record ViewQuery(String sql, Optional<String> catalog, Optional<String> schema, List<CatalogSchemaName> path) {}
