package io.trino.plugin.icebergmv.connector;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.iceberg.IcebergTableName;
import io.trino.plugin.iceberg.IcebergUtil;
import io.trino.plugin.icebergmv.catalog.ResourceLinks;
import io.trino.plugin.icebergmv.catalog.TrinoViewConverter;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.catalog.ViewCommitter;
import io.trino.plugin.icebergmv.catalog.ViewCycles;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.catalog.ViewDropper;
import io.trino.plugin.icebergmv.catalog.ViewLifecycle;
import io.trino.plugin.icebergmv.catalog.ViewSurveys;
import io.trino.plugin.icebergmv.maintain.DefinitionCheck;
import io.trino.plugin.icebergmv.maintain.RowReuse;
import io.trino.plugin.icebergmv.rewrite.Inventories;
import io.trino.plugin.icebergmv.security.EncryptedSources;
import io.trino.plugin.icebergmv.security.TablesOnly;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.TableLayout;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorMaterializedViewDefinition;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorViewDefinition;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.security.PrincipalType;
import io.trino.spi.security.TrinoPrincipal;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.types.Types.NestedField;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static io.trino.metastore.Table.TABLE_COMMENT;
import static io.trino.spi.StandardErrorCode.ALREADY_EXISTS;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;

/**
 * The statements that make, change and drop views. A view that Trino's own connector made is left to it, unless it is replaced.
 */
final class ViewDdlMetadata
        implements ConnectorMetadata
{
    private final IcebergMetadata tables;
    private final ViewCatalog catalog;
    private final ResourceLinks links;
    private final ViewDirectory directory;
    private final ViewSurveys surveys;
    private final ViewLifecycle lifecycle;
    private final ViewCommitter committer;
    private final TrinoViewConverter converter;
    private final ViewProperties viewProperties;
    private final ViewCycles cycles;
    private final DefinitionCheck definitionCheck;
    private final RowReuse rowReuse;
    private final EncryptedSources encryptedSources;
    private final TypeManager typeManager;
    private final ViewDropper dropper;

    @Inject
    ViewDdlMetadata(
            IcebergMetadata tables,
            ViewCatalog catalog,
            ResourceLinks links,
            ViewDirectory directory,
            ViewSurveys surveys,
            ViewLifecycle lifecycle,
            ViewCommitter committer,
            TrinoViewConverter converter,
            ViewProperties viewProperties,
            ViewCycles cycles,
            DefinitionCheck definitionCheck,
            RowReuse rowReuse,
            EncryptedSources encryptedSources,
            TypeManager typeManager,
            ViewDropper dropper)
    {
        this.tables = tables;
        this.catalog = catalog;
        this.links = links;
        this.directory = directory;
        this.surveys = surveys;
        this.lifecycle = lifecycle;
        this.committer = committer;
        this.converter = converter;
        this.viewProperties = viewProperties;
        this.cycles = cycles;
        this.definitionCheck = definitionCheck;
        this.rowReuse = rowReuse;
        this.encryptedSources = encryptedSources;
        this.typeManager = typeManager;
        this.dropper = dropper;
    }

    @Override
    public void createMaterializedView(
            ConnectorSession session,
            SchemaTableName name,
            ConnectorMaterializedViewDefinition requested,
            Map<String, Object> properties,
            boolean replace,
            boolean ignoreExisting)
    {
        checkName(name);
        Optional<ViewEntry> existing = catalog.find(session, name);
        boolean isTrinoView = existing.isEmpty() && tables.getMaterializedView(session, name).isPresent();
        if ((existing.isPresent() || isTrinoView) && !replace) {
            if (ignoreExisting) {
                return;
            }
            throw new TrinoException(ALREADY_EXISTS, "Materialized view already exists: " + name);
        }
        if (existing.isEmpty() && !isTrinoView && (catalog.table(session, name).isPresent() || tables.isView(session, name))) {
            throw new TrinoException(ALREADY_EXISTS, "A table or view that is not a materialized view already exists: " + name);
        }

        links.checkNotLinked(name);
        TablesOnly.checkProperties(properties);
        ViewDefinition definition = ViewDefinition.of(session, requested, viewProperties.toSettings(properties))
                .withComment(ViewProperties.comment(requested.getComment(), properties));
        cycles.checkMaterializedView(session, name, definition.query());
        definitionCheck.checkExpectations(session, definition);
        encryptedSources.checkDefinition(session, definition.query());
        definitionCheck.checkPolicy(session, definition);
        if (existing.isPresent()) {
            lifecycle.replace(session, catalog, existing.get(), definition, properties, rowReuse.byReplacement(session, existing.get(), definition));
            return;
        }
        if (isTrinoView) {
            converter.replace(session, name, definition, properties);
            return;
        }
        try {
            lifecycle.create(session, catalog, name, definition, properties);
        }
        catch (TrinoException e) {
            if (!ignoreExisting || !e.getErrorCode().equals(ALREADY_EXISTS.toErrorCode())) {
                throw e;
            }
        }
    }

    @Override
    public void dropMaterializedView(ConnectorSession session, SchemaTableName name)
    {
        Optional<ViewEntry> entry = catalog.find(session, name);
        Inventories.checkUnchanged(session, name, entry);
        if (links.dropTableLink(name)) {
            directory.remove(name);
            return;
        }
        checkSchemaIsNoLink(name);
        entry.ifPresentOrElse(view -> dropper.drop(session, catalog, view), () -> tables.dropMaterializedView(session, name));
    }

    @Override
    public void renameMaterializedView(ConnectorSession session, SchemaTableName source, SchemaTableName target)
    {
        checkName(target);
        Optional<ViewEntry> entry = catalog.find(session, source);
        checkSchemaIsNoLink(target);
        links.checkNotLinked(source);
        cycles.checkRename(session, source, target);
        entry.ifPresentOrElse(view -> lifecycle.rename(session, view, target), () -> tables.renameMaterializedView(session, source, target));
    }

    @Override
    public void setMaterializedViewColumnComment(ConnectorSession session, SchemaTableName name, String column, Optional<String> comment)
    {
        Optional<ViewEntry> view = catalog.find(session, name);
        links.checkNotLinked(name);
        if (view.isEmpty()) {
            tables.setMaterializedViewColumnComment(session, name, column, comment);
            return;
        }
        committer.commit(session, view.get().usable(), staged -> {
            ViewDefinition definition = staged.view().definition();
            staged.setDefinition(definition.withColumnComment(column, comment));
            NestedField field = staged.current().schema().asStruct().caseInsensitiveField(column);
            if (definition.pendingClustering().isEmpty() && field != null) {
                staged.table().updateSchema().updateColumnDoc(field.name(), comment.orElse(null)).commit();
            }
        });
    }

    @Override
    public void setMaterializedViewProperties(ConnectorSession session, SchemaTableName name, Map<String, Optional<Object>> changes)
    {
        MaterializedView view = viewToAlter(session, name, "properties");
        TablesOnly.checkProperties(changes);
        ViewDefinition altered = alter(view.definition(), changes);
        definitionCheck.checkExpectations(session, altered);
        if (altered.settings().refreshPolicy() != view.definition().settings().refreshPolicy()) {
            definitionCheck.checkPolicy(session, altered);
        }
        altered.pendingClustering().ifPresent(layout -> TableLayout.of(altered, layout, typeManager));

        Set<String> inDefinition = Sets.union(
                ViewProperties.OWN,
                altered.pendingClustering().map(layout -> layout.toTableProperties().keySet()).orElse(Set.of()));
        Map<String, Optional<Object>> tableChanges = Maps.filterKeys(changes, key -> !inDefinition.contains(key));
        if (!tableChanges.isEmpty()) {
            tables.setTableProperties(session, tables.getTableHandle(session, name, Optional.empty(), Optional.empty()), tableChanges);
        }
        // This also restores what the commit above took from the Glue entry
        committer.commit(session, view, staged -> {
            if (!staged.view().hasDefinitionOf(view)) {
                throw new TrinoException(TRANSACTION_CONFLICT, "Materialized view %s was replaced by a concurrent statement".formatted(name));
            }
            Inventories.checkUnchanged(session, name, Optional.of(staged.view()));
            staged.setDefinition(alter(staged.view().definition(), changes));
            if (changes.containsKey(ViewProperties.COMMENT)) {
                UpdateProperties update = staged.table().updateProperties();
                altered.clauses().comment().map(comment -> update.set(TABLE_COMMENT, comment)).orElseGet(() -> update.remove(TABLE_COMMENT)).commit();
            }
        });
    }

    @Override
    public void setMaterializedViewAuthorization(ConnectorSession session, SchemaTableName name, TrinoPrincipal principal)
    {
        MaterializedView view = viewToAlter(session, name, "owner");
        if (principal.getType() != PrincipalType.USER) {
            throw new TrinoException(NOT_SUPPORTED, "The owner of a materialized view must be a user, because its query runs as the owner");
        }
        String owner = principal.getName();
        if (!owner.equals(view.definition().owner())) {
            lifecycle.setOwner(session, view, owner, rowReuse.byOwner(session, view, owner));
        }
    }

    @Override
    public Map<String, Object> getMaterializedViewProperties(ConnectorSession session, SchemaTableName name, ConnectorMaterializedViewDefinition definition)
    {
        Optional<ViewEntry> entry = catalog.find(session, name);
        if (entry.isEmpty()) {
            return tables.getMaterializedViewProperties(session, name, definition);
        }
        ViewDefinition stored = entry.get().usable().definition();
        Map<String, Object> properties = new HashMap<>(IcebergUtil.getIcebergTableProperties(catalog.table(session, name).orElseThrow()));
        stored.pendingClustering().ifPresent(layout -> {
            properties.putAll(layout.toTableProperties());
            properties.values().removeIf(List.of()::equals);
        });
        properties.putAll(ViewProperties.fromSettings(stored.settings()));
        return properties;
    }

    @Override
    public void createView(ConnectorSession session, SchemaTableName name, ConnectorViewDefinition definition, Map<String, Object> properties, boolean replace)
    {
        cycles.checkLogicalView(session, name, StoredQuery.of(definition));
        tables.createView(session, name, definition, properties, replace);
    }

    @Override
    public void renameView(ConnectorSession session, SchemaTableName source, SchemaTableName target)
    {
        cycles.checkRename(session, source, target);
        tables.renameView(session, source, target);
    }

    @Override
    public void dropSchema(ConnectorSession session, String schema, boolean cascade)
    {
        // What a linked schema lists belongs to its target
        boolean dropsContents = cascade && !links.isSchemaLink(schema);
        if (dropsContents) {
            links.dropTableLinks(schema);
            surveys.start(session, catalog).views(schema).forEach(view -> dropper.drop(session, catalog, view));
        }
        tables.dropSchema(session, schema, dropsContents);
    }

    private MaterializedView viewToAlter(ConnectorSession session, SchemaTableName name, String subject)
    {
        Optional<ViewEntry> entry = catalog.find(session, name);
        links.checkNotLinked(name);
        if (entry.isEmpty()) {
            throw new TrinoException(
                    NOT_SUPPORTED,
                    "Trino's own Iceberg connector made %s, and cannot change a view's %s. Call system.convert_materialized_view on it first"
                            .formatted(name, subject));
        }
        return entry.get().usable();
    }

    private void checkSchemaIsNoLink(SchemaTableName name)
    {
        if (links.isSchemaLink(name.getSchemaName())) {
            throw ResourceLinks.refusal(name);
        }
    }

    private static void checkName(SchemaTableName name)
    {
        if (!IcebergTableName.isIcebergTableName(name.getTableName()) || !IcebergTableName.isDataTable(name.getTableName())) {
            throw new TrinoException(NOT_SUPPORTED, "The name of a materialized view cannot contain '$': " + name);
        }
    }

    private ViewDefinition alter(ViewDefinition definition, Map<String, Optional<Object>> changes)
    {
        Map<String, Object> values = new HashMap<>(ViewProperties.fromSettings(definition.settings()));
        definition.pendingClustering().ifPresent(layout -> values.putAll(layout.toTableProperties()));
        definition.clauses().comment().ifPresent(comment -> values.put(ViewProperties.COMMENT, comment));
        changes.forEach((key, value) -> values.compute(key, (_, _) -> value.orElse(null)));
        return definition.withSettings(viewProperties.toSettings(values))
                .withComment(ViewProperties.comment(Optional.empty(), values))
                .withPendingClustering(definition.pendingClustering().map(_ -> ViewDefinition.Clustering.of(values)));
    }
}
