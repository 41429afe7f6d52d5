package io.trino.server.mv.choice;

import io.trino.server.mv.catalog.Candidate;
import io.trino.server.mv.catalog.PreparedView;
import io.trino.spi.connector.CatalogSchemaTableName;

/**
 * A prepared view that one query could use.
 */
record Prospect(Candidate candidate, PreparedView prepared)
{
    CatalogSchemaTableName name()
    {
        return candidate.name();
    }
}
