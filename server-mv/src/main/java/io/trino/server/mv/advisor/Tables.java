package io.trino.server.mv.advisor;

import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/**
 * What metadata tells about tables, for one round of advice.
 */
final class Tables
{
    // Below this, a table says little about what reading it costs, and a view of it costs next to nothing
    static final long SMALL_ROWS = 100_000;

    private final ViewCatalogs catalogs;
    private final Map<CatalogSchemaTableName, Reply.TableSize> sizes = new HashMap<>();

    Tables(ViewCatalogs catalogs)
    {
        this.catalogs = catalogs;
    }

    Reply.TableSize size(CatalogSchemaTableName table)
    {
        return sizes.computeIfAbsent(table, _ -> since(table, catalogs.session().getStart()));
    }

    long rows(CatalogSchemaTableName table)
    {
        return size(table).rows();
    }

    Reply.TableSize since(CatalogSchemaTableName table, Instant time)
    {
        return catalogs.measure(table, time);
    }
}
