package io.trino.plugin.icebergmv.catalog;

import io.trino.plugin.iceberg.catalog.TrinoCatalog;
import io.trino.plugin.icebergmv.view.TableLayout;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorViewDefinition;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.Transaction;

import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * What differs between catalogs in keeping views. Nothing here is cached across commits.
 */
public interface ViewStore
{
    /**
     * Operations on the table as it is now.
     */
    TableOperations operations(ConnectorSession session, SchemaTableName name);

    Transaction newCreateTransaction(
            ConnectorSession session,
            SchemaTableName name,
            TableLayout layout,
            Optional<String> location,
            Map<String, String> properties);

    /**
     * Adds whatever makes the catalog refuse the staged commit if another has come since its base.
     */
    default void fence(StagedTable staged, TableMetadata base) {}

    void rename(ConnectorSession session, SchemaTableName source, SchemaTableName target);

    /**
     * Makes sure that no other name shares the view's files, before they are deleted.
     *
     * @return false if the view turned out to be gone
     */
    boolean claimFiles(ConnectorSession session, SchemaTableName name);

    /**
     * Whether the catalog's entry says that this is a view, for when its metadata file cannot be read.
     */
    boolean isMarkedAsView(ConnectorSession session, SchemaTableName name);

    /**
     * For a catalog in which creating the entry does not mark it.
     */
    default void markAsView(ConnectorSession session, SchemaTableName name) {}

    default boolean listsColumnsWithoutLoading()
    {
        return false;
    }

    /**
     * The Iceberg tables of a schema, at the lowest cost per table that the catalog allows.
     */
    Map<SchemaTableName, ListedTable> list(ConnectorSession session, TrinoCatalog catalog, String schema);

    /**
     * Finds the logical views of a schema, for when many will be asked for.
     */
    default Function<SchemaTableName, Optional<ConnectorViewDefinition>> logicalViews(ConnectorSession session, TrinoCatalog catalog, String schema)
    {
        return name -> catalog.getView(session, name);
    }

    /**
     * @param metadata read on first use
     */
    record ListedTable(Hint hint, Supplier<TableMetadata> metadata) {}

    enum Hint
    {
        VIEW,
        PLAIN_TABLE,
        UNKNOWN,
    }
}
