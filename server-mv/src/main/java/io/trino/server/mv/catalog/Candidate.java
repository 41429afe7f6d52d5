package io.trino.server.mv.catalog;

import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.util.Optional;

/**
 * A view that reads one of a query's tables, as its catalog last saw it.
 *
 * @param id stays through a rename, and differs for a new view of the same name
 * @param version changes with anything that decides what the view's query means, but not with its sources' rows
 * @param isPrunable whether a filter can leave some of its rows unread
 * @param seemsBehind by more than the session accepts. Only loading the view can tell for sure
 * @param rejection why it cannot be used, whatever the query asks
 */
public record Candidate(
        CatalogSchemaTableName name,
        String id,
        String version,
        long rows,
        boolean isPrunable,
        boolean seemsBehind,
        Optional<Rejection> rejection) {}
