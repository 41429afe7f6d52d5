package io.trino.plugin.icebergmv.incremental;

import io.trino.spi.connector.CatalogSchemaTableName;

import java.util.OptionalLong;

/**
 * What is known of a query's tables without reading them. It decides what is worth storing, and never which rows are right.
 */
public interface SourceFacts
{
    long rows(CatalogSchemaTableName table);

    OptionalLong distinctValues(CatalogSchemaTableName table, String column);

    /**
     * How many of the view's rows are hidden, as its last refresh left them.
     */
    long hiddenRows();

    /**
     * Since the view's last refresh, if it has had one.
     */
    boolean hasChanged(CatalogSchemaTableName table);

    /**
     * Whether that change is more than appends.
     */
    boolean hasLostRows(CatalogSchemaTableName table);
}
