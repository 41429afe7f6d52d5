package io.trino.plugin.icebergmv.foreign;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Iterators;
import com.google.common.collect.Maps;
import io.airlift.log.Logger;
import io.trino.plugin.iceberg.IcebergUtil;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.catalog.glue.ForeignEntries;
import io.trino.plugin.icebergmv.maintain.RefreshSessionProperties;
import io.trino.plugin.icebergmv.security.RedirectedRead;
import io.trino.plugin.icebergmv.security.VersionedReads;
import io.trino.plugin.icebergmv.trino.Caller;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorMaterializedViewDefinition;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorOutputTableHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTableLayout;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.ConnectorTableSchema;
import io.trino.spi.connector.ConnectorTableVersion;
import io.trino.spi.connector.MaterializedViewFreshness;
import io.trino.spi.connector.RelationColumnsMetadata;
import io.trino.spi.connector.RelationType;
import io.trino.spi.connector.RetryMode;
import io.trino.spi.connector.SaveMode;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.TypeManager;
import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;

import static io.trino.spi.StandardErrorCode.ALREADY_EXISTS;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static java.util.Objects.requireNonNull;

/**
 * Shows the views that AWS made as materialized views, and refuses every write to them: it would break AWS's check of their integrity.
 * Each method lets the rest of the connector look first, which is how a view's entry gets seen at no extra call.
 */
final class AwsViewMetadata
        implements ConnectorMetadata
{
    private static final Logger log = Logger.get(AwsViewMetadata.class);

    private final ConnectorMetadata others;
    private final ViewCatalog catalog;
    private final VersionedReads versionedReads;
    private final AwsRefreshTasks tasks;
    private final ForeignEntries entries;
    private final TypeManager typeManager;

    AwsViewMetadata(
            ConnectorMetadata others,
            ViewCatalog catalog,
            VersionedReads versionedReads,
            AwsRefreshTasks tasks,
            ForeignEntries entries,
            TypeManager typeManager)
    {
        this.others = others;
        this.catalog = catalog;
        this.versionedReads = versionedReads;
        this.tasks = tasks;
        this.entries = entries;
        this.typeManager = typeManager;
    }

    private static TrinoException readOnly(SchemaTableName name)
    {
        return new TrinoException(
                NOT_SUPPORTED,
                "%s is a materialized view that AWS maintains. It can be read and refreshed here, and changed or dropped only in the engine that made it"
                        .formatted(name));
    }

    @Override
    public Optional<ConnectorMaterializedViewDefinition> getMaterializedView(ConnectorSession session, SchemaTableName name)
    {
        return others.getMaterializedView(session, name).or(() -> find(session, name).map(view -> {
            versionedReads.check(session, name, Caller.current());
            return view.definition(typeManager);
        }));
    }

    @Override
    public @Nullable ConnectorTableHandle getTableHandle(
            ConnectorSession session,
            SchemaTableName name,
            Optional<ConnectorTableVersion> start,
            Optional<ConnectorTableVersion> end)
    {
        ConnectorTableHandle table = others.getTableHandle(session, name, start, end);
        Optional<AwsView> view = find(session, name);
        if (view.isEmpty() || Set.of(Caller.READ, Caller.INSPECTION, Caller.POLICY_CHECK).contains(Caller.current())) {
            return table;
        }
        if (!Caller.isTableRead()) {
            return null;
        }
        new RedirectedRead(session, catalog, name, end).check(view.get().definition(typeManager), () -> view.get().snapshot().isPresent());
        return table;
    }

    // The handle keeps AWS's columns, which its partitions and delete files may name
    @Override
    public ConnectorTableSchema getTableSchema(ConnectorSession session, ConnectorTableHandle table)
    {
        ConnectorTableSchema schema = others.getTableSchema(session, table);
        return isAwsView(schema.getTable())
                ? new ConnectorTableSchema(
                        schema.getTable(),
                        schema.getColumns().stream().filter(column -> !AwsView.isAwsColumn(column.getName())).toList(),
                        schema.getCheckConstraints())
                : schema;
    }

    @Override
    public MaterializedViewFreshness getMaterializedViewFreshness(ConnectorSession session, SchemaTableName name, boolean considerGracePeriod)
    {
        Optional<AwsView> view = find(session, name);
        if (view.isEmpty()) {
            return others.getMaterializedViewFreshness(session, name, considerGracePeriod);
        }
        if (considerGracePeriod && view.get().snapshot().isPresent()) {
            return new MaterializedViewFreshness(MaterializedViewFreshness.Freshness.FRESH_WITHIN_GRACE_PERIOD, Optional.empty());
        }
        try {
            return view.get().freshness().toConnectorFreshness();
        }
        catch (TrinoException e) {
            log.debug(e, "Cannot tell the freshness of %s", name);
            return new MaterializedViewFreshness(MaterializedViewFreshness.Freshness.UNKNOWN, Optional.empty());
        }
    }

    @Override
    public Map<String, Object> getMaterializedViewProperties(ConnectorSession session, SchemaTableName name, ConnectorMaterializedViewDefinition definition)
    {
        return isAwsView(name)
                ? IcebergUtil.getIcebergTableProperties(catalog.table(session, name).orElseThrow())
                : others.getMaterializedViewProperties(session, name, definition);
    }

    @Override
    public List<SchemaTableName> listMaterializedViews(ConnectorSession session, Optional<String> schema)
    {
        return ImmutableList.copyOf(Iterables.concat(others.listMaterializedViews(session, schema), definitions(session, schema).keySet()));
    }

    @Override
    public Map<SchemaTableName, ConnectorMaterializedViewDefinition> getMaterializedViews(ConnectorSession session, Optional<String> schema)
    {
        Map<SchemaTableName, ConnectorMaterializedViewDefinition> views = new HashMap<>(others.getMaterializedViews(session, schema));
        views.putAll(definitions(session, schema));
        return views;
    }

    @Override
    public Map<SchemaTableName, RelationType> getRelationTypes(ConnectorSession session, Optional<String> schema)
    {
        return ImmutableMap.copyOf(Maps.transformEntries(
                others.getRelationTypes(session, schema),
                (name, type) -> isAwsView(requireNonNull(name)) ? RelationType.MATERIALIZED_VIEW : type));
    }

    @Override
    public Iterator<RelationColumnsMetadata> streamRelationColumns(
            ConnectorSession session,
            Optional<String> schema,
            UnaryOperator<Set<SchemaTableName>> filter)
    {
        return Iterators.transform(others.streamRelationColumns(session, schema, filter), relation -> definition(session, relation.name())
                .map(definition -> RelationColumnsMetadata.forMaterializedView(relation.name(), definition.getColumns()))
                .orElse(relation));
    }

    @Override
    @SuppressWarnings("removal")
    public boolean delegateMaterializedViewRefreshToConnector(ConnectorSession session, SchemaTableName name)
    {
        return isAwsView(name) || others.delegateMaterializedViewRefreshToConnector(session, name);
    }

    @Override
    @SuppressWarnings("removal")
    public CompletableFuture<?> refreshMaterializedView(ConnectorSession session, SchemaTableName name)
    {
        Optional<AwsView> view = find(session, name);
        return view.isPresent()
                ? tasks.refresh(view.get(), RefreshSessionProperties.refreshPolicy(session).equals(Optional.of(RefreshPolicy.FULL)))
                : others.refreshMaterializedView(session, name);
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
        try {
            others.createMaterializedView(session, name, definition, properties, replace, ignoreExisting);
        }
        catch (TrinoException e) {
            if (!isAwsView(name) || !e.getErrorCode().equals(ALREADY_EXISTS.toErrorCode())) {
                throw e;
            }
            if (!ignoreExisting) {
                throw replace ? readOnly(name) : new TrinoException(ALREADY_EXISTS, "Materialized view already exists: " + name, e);
            }
        }
    }

    @Override
    public void dropMaterializedView(ConnectorSession session, SchemaTableName name)
    {
        writerOf(name).dropMaterializedView(session, name);
    }

    @Override
    public void renameMaterializedView(ConnectorSession session, SchemaTableName source, SchemaTableName target)
    {
        writerOf(source).renameMaterializedView(session, source, target);
    }

    @Override
    public void setMaterializedViewColumnComment(ConnectorSession session, SchemaTableName name, String column, Optional<String> comment)
    {
        writerOf(name).setMaterializedViewColumnComment(session, name, column, comment);
    }

    @Override
    public void setMaterializedViewProperties(ConnectorSession session, SchemaTableName name, Map<String, Optional<Object>> properties)
    {
        writerOf(name).setMaterializedViewProperties(session, name, properties);
    }

    @Override
    public void createTable(ConnectorSession session, ConnectorTableMetadata table, SaveMode saveMode)
    {
        writerOf(table.getTable()).createTable(session, table, saveMode);
    }

    @Override
    public ConnectorOutputTableHandle beginCreateTable(
            ConnectorSession session,
            ConnectorTableMetadata table,
            Optional<ConnectorTableLayout> layout,
            RetryMode retryMode,
            boolean replace)
    {
        return writerOf(table.getTable()).beginCreateTable(session, table, layout, retryMode, replace);
    }

    @Override
    public void dropSchema(ConnectorSession session, String schema, boolean cascade)
    {
        if (cascade) {
            others.listTables(session, Optional.of(schema)).forEach(this::writerOf);
        }
        others.dropSchema(session, schema, cascade);
    }

    private ConnectorMetadata writerOf(SchemaTableName name)
    {
        if (isAwsView(name)) {
            throw readOnly(name);
        }
        return others;
    }

    private Map<SchemaTableName, ConnectorMaterializedViewDefinition> definitions(ConnectorSession session, Optional<String> schema)
    {
        Map<SchemaTableName, ConnectorMaterializedViewDefinition> definitions = new HashMap<>();
        entries.names(schema).forEach(name -> definition(session, name).ifPresent(definition -> definitions.put(name, definition)));
        return definitions;
    }

    /**
     * For listings, which pass over a view that is gone or unreadable.
     */
    private Optional<ConnectorMaterializedViewDefinition> definition(ConnectorSession session, SchemaTableName name)
    {
        try {
            return find(session, name).map(view -> view.definition(typeManager));
        }
        catch (RuntimeException e) {
            log.debug(e, "Cannot describe %s", name);
            return Optional.empty();
        }
    }

    private boolean isAwsView(SchemaTableName name)
    {
        return entries.awsView(name).isPresent();
    }

    private Optional<AwsView> find(ConnectorSession session, SchemaTableName name)
    {
        return entries.awsView(name).map(entry -> new AwsView(session, catalog, entries, catalog.lookup(session), name, entry));
    }
}
