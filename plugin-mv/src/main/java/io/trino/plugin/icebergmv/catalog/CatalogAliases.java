package io.trino.plugin.icebergmv.catalog;

import com.google.common.collect.Sets;
import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.glue.ForeignEntries;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.TableMetadata;

import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.UNTRACKED;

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
     * These, and the catalogs through which a view's last refresh tracked its sources. Two catalogs of this connector on one Glue
     * then agree on a view that names one of them.
     */
    public Set<String> forView(MaterializedView view)
    {
        return Sets.union(aliases, view.state().map(CatalogAliases::trackedCatalogs).orElse(Set.of()));
    }

    public Set<String> configured()
    {
        return aliases;
    }

    /**
     * Whether another catalog refreshed the view last, and tracked sources that this one is not known to reach. Its scheduler goes on with that.
     */
    public boolean isLeftToAnother(ViewCatalog catalog, RefreshState state)
    {
        return state.start().catalog()
                .filter(other -> !other.equals(catalog.name()) && !aliases.contains(other) && trackedCatalogs(state).contains(other))
                .isPresent();
    }

    private static Set<String> trackedCatalogs(RefreshState state)
    {
        return state.sources().stream()
                .filter(source -> source.kind() != SourceState.Kind.UNTRACKED)
                .map(source -> source.name().catalog())
                .collect(toImmutableSet());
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
        return engine.tableHandle(session, source.qualifiedName())
                .flatMap(OtherCatalogTable::of)
                .filter(other -> sameTable(session, catalog, source.tableName(), other).isPresent())
                .map(other -> catalog.moment().throughAlias(source, other.snapshotId()));
    }

    /**
     * This catalog's table of the name, if it is the one that another catalog has loaded.
     */
    public Optional<TableMetadata> sameTable(ConnectorSession session, ViewCatalog catalog, SchemaTableName name, OtherCatalogTable other)
    {
        return catalog.table(session, name)
                .map(table -> table.operations().current())
                // The alias reads a materialized view as a table, with other types and with no regard to its freshness
                .filter(table -> !StoredFormat.isView(table) && foreignEntries.awsView(name).isEmpty())
                .filter(other::isOf);
    }
}
