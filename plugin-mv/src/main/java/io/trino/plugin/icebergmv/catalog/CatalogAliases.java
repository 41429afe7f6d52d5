package io.trino.plugin.icebergmv.catalog;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.engine.StoredQuery;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.TableMetadata;

import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Other catalogs of this server that are said to hold the same tables. That is checked for each table, each time.
 */
public final class CatalogAliases
{
    private final Set<String> aliases;

    @Inject
    public CatalogAliases(CatalogAliasesConfig config)
    {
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
                    .filter(query -> catalog.services().engine().viewQuery(session, source.qualifiedName()).equals(Optional.of(query)))
                    .map(_ -> source);
            case STORED_VIEW, INLINED_VIEW, UNTRACKED -> Optional.empty();
        };
    }

    private static Optional<SourceState> confirmTable(ConnectorSession session, ViewCatalog catalog, SourceState source)
    {
        Optional<AliasedTable> theirs = catalog.services().engine().tableHandle(session, source.qualifiedName()).flatMap(CatalogAliases::identify);
        return theirs.flatMap(other -> catalog.table(session, source.tableName())
                .map(table -> table.operations().current())
                // The alias reads a materialized view as a table, with other types and with no regard to its freshness
                .filter(table -> !StoredFormat.isView(table) && catalog.services().foreignEntries().awsView(source.tableName()).isEmpty())
                .filter(other::isOf)
                .map(_ -> source.withSnapshotId(other.snapshotId())));
    }

    // Another plugin has its own copy of the handle's class
    private static Optional<AliasedTable> identify(ConnectorTableHandle handle)
    {
        Class<?> type = handle.getClass();
        if (!type.getName().equals(IcebergTableHandle.class.getName())) {
            return Optional.empty();
        }
        try {
            return Optional.of(new AliasedTable(
                    (String) type.getMethod("getTableLocation").invoke(handle),
                    (String) type.getMethod("getTableSchemaJson").invoke(handle),
                    (OptionalLong) type.getMethod("getSnapshotId").invoke(handle)));
        }
        catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Cannot read the handle of another Iceberg catalog", e);
        }
    }

    private record AliasedTable(String location, String schemaJson, OptionalLong snapshotId)
    {
        // A commit can come between the two catalogs' loads. Snapshot ids are random, so having the snapshot is proof enough
        boolean isOf(TableMetadata table)
        {
            return location.equals(table.location()) &&
                    schemaJson.equals(SchemaParser.toJson(table.schema())) &&
                    (snapshotId.isPresent() ? table.snapshot(snapshotId.getAsLong()) != null : table.currentSnapshot() == null);
        }
    }
}
