package io.trino.plugin.icebergmv.security;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.OtherCatalogTable;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery.Kind;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery.Source;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.BaseTable;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static io.trino.plugin.iceberg.IcebergTableName.isIcebergTableName;
import static io.trino.plugin.iceberg.IcebergTableName.tableNameFrom;
import static io.trino.plugin.icebergmv.view.ViewErrorCode.MATERIALIZED_VIEW_SOURCE_ENCRYPTED;
import static org.apache.iceberg.TableProperties.ENCRYPTION_TABLE_KEY;

/**
 * Refuses a view of a table that Iceberg encrypts. Trino reads such tables but cannot write one, so the view would hold the rows in the clear.
 */
public final class EncryptedSources
{
    private final ViewCatalog catalog;
    private final Engine engine;

    @Inject
    public EncryptedSources(ViewCatalog catalog, Engine engine)
    {
        this.catalog = catalog;
        this.engine = engine;
    }

    public void checkDefinition(ConnectorSession session, StoredQuery query)
    {
        try {
            AnalyzedQuery analyzed = engine.analyze(session, query);
            check(session, analyzed);
            checkBeneathViews(session, analyzed);
        }
        catch (TrinoException e) {
            // Any other fault is for the refresh to report, which makes this check again before it stores a row
            if (e.getErrorCode().equals(MATERIALIZED_VIEW_SOURCE_ENCRYPTED.toErrorCode())) {
                throw e;
            }
        }
    }

    /**
     * Looks at the tables that the analysis has loaded already.
     */
    public void check(ConnectorSession session, AnalyzedQuery query)
    {
        for (Source source : query.sources()) {
            if (source.kind() == Kind.TABLE || source.kind() == Kind.STORED_VIEW) {
                checkSource(session, source.name());
            }
        }
    }

    /**
     * Loads the sources of the views that are read from their stored rows. An incremental refresh can do without:
     * it takes from those views only what their own refreshes have checked and stored since.
     */
    public void checkBeneathViews(ConnectorSession session, AnalyzedQuery query)
    {
        Set<CatalogSchemaTableName> seenViews = new HashSet<>();
        query.sources().stream().filter(source -> source.kind() == Kind.STORED_VIEW).forEach(view -> checkBeneath(session, view.name(), seenViews));
    }

    public static void checkTable(CatalogSchemaTableName name, Map<String, String> properties)
    {
        if (properties.containsKey(ENCRYPTION_TABLE_KEY)) {
            throw new TrinoException(
                    MATERIALIZED_VIEW_SOURCE_ENCRYPTED,
                    "Source %s is encrypted by Iceberg. Trino cannot write encrypted tables, so a materialized view would store its rows in the clear"
                            .formatted(name));
        }
    }

    private void checkBeneath(ConnectorSession session, CatalogSchemaTableName view, Set<CatalogSchemaTableName> seenViews)
    {
        if (!catalog.contains(view)
                || !seenViews.add(view)
                || !(catalog.find(session, view.getSchemaTableName()).orElse(null) instanceof MaterializedView found)) {
            return;
        }
        for (SourceState source : found.state().map(RefreshState::sources).orElse(List.of())) {
            if (source.kind() != SourceState.Kind.LOGICAL_VIEW) {
                checkSource(session, source.qualifiedName());
                checkBeneath(session, source.qualifiedName(), seenViews);
            }
        }
    }

    private void checkSource(ConnectorSession session, CatalogSchemaTableName source)
    {
        // A metadata table, such as "t$files", has values of the table's columns
        String name = source.getSchemaTableName().getTableName();
        SchemaTableName table = new SchemaTableName(source.getSchemaTableName().getSchemaName(), isIcebergTableName(name) ? tableNameFrom(name) : name);
        CatalogSchemaTableName qualified = new CatalogSchemaTableName(source.getCatalogName(), table);
        Optional<Map<String, String>> properties = catalog.contains(source)
                ? catalog.table(session, table).map(BaseTable::properties)
                : engine.tableHandle(session, qualified).flatMap(OtherCatalogTable::of).map(OtherCatalogTable::properties);
        properties.ifPresent(found -> checkTable(qualified, found));
    }
}
