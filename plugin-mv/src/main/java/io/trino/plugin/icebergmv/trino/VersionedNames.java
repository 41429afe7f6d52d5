package io.trino.plugin.icebergmv.trino;

import io.trino.spi.TrinoException;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;

import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;

/**
 * The names that one statement follows with FOR VERSION AS OF or FOR TIMESTAMP AS OF, in its own text or under its views.
 */
public interface VersionedNames
{
    /**
     * Counts in the query of a materialized view, which may run as a part of the statement.
     */
    void include(StoredQuery query);

    /**
     * @param session the one that the analyzer resolves the name in
     */
    boolean contains(ConnectorSession session, CatalogSchemaTableName name);

    static TrinoException refusal(CatalogSchemaTableName view)
    {
        return new TrinoException(
                NOT_SUPPORTED,
                "Materialized view %s cannot be read at a version, tag, branch or timestamp. ".formatted(view)
                        + "Remove FOR VERSION AS OF or FOR TIMESTAMP AS OF, or read its sources at that version");
    }
}
