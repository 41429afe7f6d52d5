package io.trino.server.mv.catalog;

import io.trino.server.mv.expression.Span;
import io.trino.server.mv.match.TimeFacts;
import io.trino.server.mv.shape.BaseScan;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;

import java.util.List;
import java.util.Map;

/**
 * Asks the connector of the times behind the rows that it gave for a view.
 */
public record CatalogTimeFacts(ViewCatalogs catalogs, Candidate view, ViewRows rows)
        implements TimeFacts
{
    @Override
    public List<Span> lateTimes(BaseScan scan, String column)
    {
        return catalogs.lateTimes(view, scan, column, rows instanceof ViewRows.CaughtUp).entrySet().stream()
                .map(span -> new Span(span.getKey(), span.getValue()))
                .toList();
    }

    @Override
    public boolean mayHave(BaseScan scan, ColumnHandle column, Domain values)
    {
        // Stale rows can hold what the table no longer does
        return rows.staleness().isPresent() ||
                catalogs.rows(scan.table(), scan.inCatalog().getTable(), TupleDomain.withColumnDomains(Map.of(column, values)), 0).orElse(1) > 0;
    }
}
