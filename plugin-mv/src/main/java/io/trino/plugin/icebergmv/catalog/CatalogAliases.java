package io.trino.plugin.icebergmv.catalog;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.glue.ForeignEntries;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;

import java.util.Optional;
import java.util.Set;

/**
 * Other catalogs of this server that are said to hold the same tables. That is checked for each table, each time.
 */
public final class CatalogAliases
{
    private final Engine engine;
    private final ForeignEntries foreignEntries;
    private final Set<String> aliases;

    @Inject
    public CatalogAliases(CatalogAliasesConfig config, Engine engine, ForeignEntries foreignEntries)
    {
        this.engine = engine;
        this.foreignEntries = foreignEntries;
        this.aliases = config.getAliases();
    }

    public boolean contains(CatalogSchemaTableName name)
    {
        return aliases.contains(name.getCatalogName());
    }

    /**
     * @param source named through an alias, with the state of this catalog's relation of the same name
     * @return the source at the snapshot that the alias reads in this transaction, or empty if the alias has another relation
     */
    public Optional<SourceState> confirm(ConnectorSession session, ViewCatalog catalog, SourceState source)
    {
        return switch (source.kind()) {
            case TABLE -> confirmTable(session, catalog, source);
            case LOGICAL_VIEW -> catalog.trinoCatalog().getView(session, source.tableName())
                    .map(StoredQuery::of)
                    .filter(query -> engine.viewQuery(session, source.qualifiedName()).equals(Optional.of(query)))
                    .map(_ -> source);
            case STORED_VIEW, INLINED_VIEW, UNTRACKED -> Optional.empty();
        };
    }

    private Optional<SourceState> confirmTable(ConnectorSession session, ViewCatalog catalog, SourceState source)
    {
        Optional<OtherCatalogTable> theirs = engine.tableHandle(session, source.qualifiedName()).flatMap(OtherCatalogTable::of);
        return theirs.flatMap(other -> catalog.table(session, source.tableName())
                .map(table -> table.operations().current())
                // The alias reads a materialized view as a table, with other types and with no regard to its freshness
                .filter(table -> !StoredFormat.isView(table) && foreignEntries.awsView(source.tableName()).isEmpty())
                .filter(other::isOf)
                .map(_ -> source.withSnapshotId(other.snapshotId())));
    }
}
