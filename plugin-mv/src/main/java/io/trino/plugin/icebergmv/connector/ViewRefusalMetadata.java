package io.trino.plugin.icebergmv.connector;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.catalog.ViewSurveys;
import io.trino.plugin.icebergmv.catalog.glue.ForeignEntries;
import io.trino.plugin.icebergmv.rewrite.RewriteRequests;
import io.trino.plugin.icebergmv.trino.Compatibility;
import io.trino.spi.connector.ConnectorMaterializedViewDefinition;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTableVersion;
import io.trino.spi.connector.MaterializedViewFreshness;
import io.trino.spi.connector.SchemaTableName;
import org.jspecify.annotations.Nullable;

import java.util.Map;
import java.util.Optional;

/**
 * Stands in for the parts that read, refresh and define views, on a build of Trino that they were not made for.
 * Every statement on a view asks for its definition or its table first, so none takes it for a plain table.
 */
final class ViewRefusalMetadata
        implements ConnectorMetadata
{
    private final IcebergMetadata tables;
    private final ViewCatalog catalog;
    private final ViewSurveys surveys;
    private final ForeignEntries foreignEntries;
    private final RewriteRequests rewrites;
    private final Compatibility compatibility;

    @Inject
    ViewRefusalMetadata(
            IcebergMetadata tables,
            ViewCatalog catalog,
            ViewSurveys surveys,
            ForeignEntries foreignEntries,
            RewriteRequests rewrites,
            Compatibility compatibility)
    {
        this.tables = tables;
        this.catalog = catalog;
        this.surveys = surveys;
        this.foreignEntries = foreignEntries;
        this.rewrites = rewrites;
        this.compatibility = compatibility;
    }

    @Override
    public Optional<ConnectorMaterializedViewDefinition> getMaterializedView(ConnectorSession session, SchemaTableName name)
    {
        checkNotView(session, name);
        return catalog.isUnused(name) ? Optional.empty() : tables.getMaterializedView(session, name);
    }

    @Override
    public @Nullable ConnectorTableHandle getTableHandle(
            ConnectorSession session,
            SchemaTableName name,
            Optional<ConnectorTableVersion> start,
            Optional<ConnectorTableVersion> end)
    {
        if (start.isPresent() && RewriteRequests.isRequest(start.get())) {
            return rewrites.answer(session, name, start.get()).orElse(null);
        }
        checkNotView(session, name);
        return catalog.isUnused(name) ? null : tables.getTableHandle(session, name, start, end);
    }

    // Only a listing gets this far with one of our views
    @Override
    public MaterializedViewFreshness getMaterializedViewFreshness(ConnectorSession session, SchemaTableName name, boolean considerGracePeriod)
    {
        if (catalog.find(session, name).isPresent()) {
            return new MaterializedViewFreshness(MaterializedViewFreshness.Freshness.UNKNOWN, Optional.empty());
        }
        return tables.getMaterializedViewFreshness(session, name, considerGracePeriod);
    }

    @Override
    public void createMaterializedView(
            ConnectorSession session,
            SchemaTableName name,
            ConnectorMaterializedViewDefinition definition,
            Map<String, Object> properties,
            boolean replace,
            boolean ignoreExisting)
    {
        throw compatibility.refusal();
    }

    @Override
    public void dropSchema(ConnectorSession session, String schema, boolean cascade)
    {
        if (cascade && !surveys.start(session, catalog).views(schema).isEmpty()) {
            throw compatibility.refusal();
        }
        tables.dropSchema(session, schema, cascade);
    }

    private void checkNotView(ConnectorSession session, SchemaTableName name)
    {
        if (catalog.find(session, name).isPresent() || foreignEntries.awsView(name).isPresent()) {
            throw compatibility.refusal();
        }
    }
}
