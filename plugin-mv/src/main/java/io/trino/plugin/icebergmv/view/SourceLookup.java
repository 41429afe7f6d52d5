package io.trino.plugin.icebergmv.view;

import io.trino.spi.connector.ConnectorViewDefinition;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.TableMetadata;

import java.util.Optional;

/**
 * The present state of the things that views read.
 */
public interface SourceLookup
{
    /**
     * Any Iceberg table, a view's included.
     */
    Optional<TableMetadata> table(SchemaTableName name);

    Optional<ViewEntry> view(SchemaTableName name);

    Optional<ConnectorViewDefinition> logicalView(SchemaTableName name);

    /**
     * Whether a routine still has this digest.
     */
    boolean isRoutineUnchanged(String routine, String digest);

    /**
     * What access rules and the routines on its paths now make of a query whose sources were all tracked and unrestricted.
     *
     * @throws RuntimeException if the owner can no longer run it
     */
    Freshness ofMeaning(MaterializedView view, RefreshState state);

    /**
     * Whether the query reads the columns that it read at its last refresh. A new column can join a {@code *}, or capture a name.
     */
    boolean readsSameColumns(MaterializedView view, RefreshState state);

    /**
     * Whether the catalog that a source is named through still has the relation that this lookup finds under its name.
     */
    boolean isInThisCatalog(SourceState source);
}
