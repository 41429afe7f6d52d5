package io.trino.server.mv.catalog;

import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.server.mv.expression.LateTimes;
import io.trino.server.mv.expression.Span;
import io.trino.server.mv.match.TimeFacts;
import io.trino.server.mv.shape.BaseScan;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;

import java.util.Map;

/**
 * Asks the connector of the times behind the rows that it gave for a view.
 */
public record CatalogTimeFacts(ViewCatalogs catalogs, Candidate view, ViewRows rows)
        implements TimeFacts
{
    @Override
    public LateTimes lateTimes(BaseScan scan, String column)
    {
        Reply.LateTimes late = catalogs.lateTimes(view, scan, column, rows instanceof ViewRows.CaughtUp);
        return new LateTimes(
                late.spans().entrySet().stream().map(span -> new Span(span.getKey(), span.getValue())).toList(),
                late.unproved().map(Reply.Rejected::toRejection));
    }

    @Override
    public boolean mayHave(BaseScan scan, ColumnHandle column, Domain values)
    {
        // Stale rows can hold what the table no longer does
        return rows.staleness().isPresent() ||
                catalogs.rows(scan.table(), scan.inCatalog().getTable(), TupleDomain.withColumnDomains(Map.of(column, values)), 0).orElse(1) > 0;
    }
}
