package io.trino.plugin.icebergmv.catalog;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.ForIcebergMetadata;
import io.trino.plugin.icebergmv.catalog.glue.ForeignEntries;
import io.trino.plugin.icebergmv.trino.Compatibility;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.spi.catalog.CatalogName;
import io.trino.spi.type.TypeManager;

import java.util.concurrent.ExecutorService;

/**
 * What each transaction's {@link ViewCatalog} shares with the others.
 */
public record CatalogServices(
        CatalogName catalogName,
        ViewStore store,
        ResourceLinks links,
        ViewDirectory directory,
        UnreadableTables unreadableTables,
        ForeignEntries foreignEntries,
        CatalogAliases aliases,
        Engine engine,
        Compatibility compatibility,
        TypeManager typeManager,
        @ForIcebergMetadata ExecutorService executor)
{
    @Inject
    public CatalogServices {}
}
