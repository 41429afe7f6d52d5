package io.trino.plugin.icebergmv.catalog;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.inject.Inject;
import io.trino.filesystem.FileIterator;
import io.trino.filesystem.Location;
import io.trino.filesystem.Locations;
import io.trino.plugin.iceberg.IcebergConfig;
import io.trino.plugin.iceberg.IcebergFileSystemFactory;
import io.trino.plugin.iceberg.IcebergTableCredentials;
import io.trino.plugin.iceberg.IcebergTableProperties;
import io.trino.plugin.iceberg.IcebergUtil;
import io.trino.plugin.icebergmv.view.Damage;
import io.trino.plugin.icebergmv.view.DamagedView;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshHistory;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.plugin.icebergmv.view.TableLayout;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.SchemaNotFoundException;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.LocationUtil;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_FILESYSTEM_ERROR;
import static io.trino.plugin.iceberg.IcebergTableProperties.getTableLocation;
import static io.trino.plugin.iceberg.IcebergUtil.createTableProperties;
import static io.trino.plugin.iceberg.PartitionFields.toPartitionFields;
import static io.trino.plugin.iceberg.SortFieldUtils.toSortFields;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static org.apache.iceberg.TableProperties.FORMAT_VERSION;
import static org.apache.iceberg.TableProperties.MANIFEST_MIN_MERGE_COUNT;
import static org.apache.iceberg.TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED;
import static org.apache.iceberg.TableProperties.METADATA_PREVIOUS_VERSIONS_MAX;
import static org.apache.iceberg.TableProperties.PARQUET_COMPRESSION;
import static org.apache.iceberg.TableProperties.WRITE_DATA_LOCATION;
import static org.apache.iceberg.util.LocationUtil.stripTrailingSlash;

/**
 * Creates, replaces and renames the tables of views.
 */
public final class ViewLifecycle
{
    // A view commits for ever, and nobody else tidies it
    private static final Map<String, String> UPKEEP_DEFAULTS = Map.of(
            METADATA_DELETE_AFTER_COMMIT_ENABLED, "true",
            METADATA_PREVIOUS_VERSIONS_MAX, "30",
            MANIFEST_MIN_MERGE_COUNT, "8");

    private final ViewStore store;
    private final ViewCommitter committer;
    private final ViewDirectory directory;
    private final TypeManager typeManager;
    private final IcebergFileSystemFactory fileSystemFactory;
    private final Predicate<String> allowedExtraProperties;
    private final ViewDropper dropper;

    @Inject
    public ViewLifecycle(
            ViewStore store,
            ViewCommitter committer,
            ViewDirectory directory,
            TypeManager typeManager,
            IcebergFileSystemFactory fileSystemFactory,
            IcebergConfig config,
            ViewDropper dropper)
    {
        this.store = store;
        this.committer = committer;
        this.directory = directory;
        this.typeManager = typeManager;
        this.fileSystemFactory = fileSystemFactory;
        List<String> allowed = config.getAllowedExtraProperties();
        this.allowedExtraProperties = key -> allowed.equals(List.of("*")) || allowed.contains(key);
        this.dropper = dropper;
    }

    public void create(ConnectorSession session, ViewCatalog catalog, SchemaTableName name, ViewDefinition definition, Map<String, Object> tableProperties)
    {
        if (!catalog.trinoCatalog().namespaceExists(session, name.getSchemaName())) {
            throw new SchemaNotFoundException(name.getSchemaName());
        }
        TableLayout layout = TableLayout.of(definition, ViewDefinition.Clustering.of(tableProperties), typeManager);
        Optional<String> location = getTableLocation(tableProperties).or(() -> Optional.ofNullable(catalog.trinoCatalog().defaultTableLocation(session, name)));
        Map<String, String> properties = icebergProperties(name, definition, layout, tableProperties);
        Transaction transaction = store.newCreateTransaction(session, name, layout, location, properties);
        if ("".equals(properties.get(PARQUET_COMPRESSION))) {
            transaction.updateProperties().remove(PARQUET_COMPRESSION).commit();
        }
        // S3 Tables gives each table a bucket of its own, which cannot be listed
        location.filter(_ -> !Locations.isS3Tables(transaction.table().location())).ifPresent(place -> checkEmpty(session, transaction.table().io(), place));
        TableMetadata created = ((HasTableOperations) transaction.table()).operations().current();
        ViewCommitter.checkReadable(name, created);
        transaction.commitTransaction();
        store.markAsView(session, name);
        directory.put(ViewEntry.read(name, created).orElseThrow().usable());
    }

    /**
     * Changes the definition alone. The table keeps its columns and rows until the next refresh, unless its metadata is lost.
     *
     * @param keepsRows whether a view's rows are also those of the new definition, which is then no new version of it
     */
    public void replace(
            ConnectorSession session,
            ViewCatalog catalog,
            ViewEntry view,
            ViewDefinition definition,
            Map<String, Object> tableProperties,
            Predicate<MaterializedView> keepsRows)
    {
        // Making it checks the new definition, before anything is deleted
        Consumer<StagedTable> replacement = replacement(session, view.name(), definition, tableProperties);
        if (view instanceof DamagedView damaged && damaged.table().isEmpty()) {
            if (damaged.mayRecover()) {
                throw damaged.error();
            }
            dropper.drop(session, catalog, view);
            create(session, catalog, view.name(), definition, tableProperties);
            return;
        }
        committer.commit(session, view, staged -> {
            if (ViewEntry.read(view.name(), staged.current()).orElse(null) instanceof MaterializedView latest &&
                    keepsRows.test(latest) &&
                    isLaidOutAs(latest, tableProperties)) {
                restate(staged, latest, definition.continuing(latest.definition()), tableProperties);
            }
            else {
                replacement.accept(staged);
            }
        });
    }

    /**
     * @param keepsRows whether a view's rows are also those that the new owner would get
     */
    public void setOwner(ConnectorSession session, MaterializedView view, String owner, Predicate<MaterializedView> keepsRows)
    {
        committer.commit(session, view, staged -> {
            MaterializedView latest = staged.view();
            if (!latest.hasDefinitionOf(view)) {
                throw new TrinoException(TRANSACTION_CONFLICT, "Materialized view %s was replaced by a concurrent statement".formatted(view.name()));
            }
            ViewDefinition definition = latest.definition().withOwner(owner);
            String timeZone = latest.state().map(state -> state.start().timeZone()).orElse(definition.creation().timeZone());
            staged.setDefinition(keepsRows.test(latest) ? definition : definition.asNewVersion(session.getStart(), timeZone));
            forgetErrors(staged, latest.table());
        });
    }

    private boolean isLaidOutAs(MaterializedView view, Map<String, Object> tableProperties)
    {
        TableMetadata table = view.table();
        ViewDefinition.Clustering requested = ViewDefinition.Clustering.of(tableProperties);
        TableLayout layout = TableLayout.of(view.definition(), requested, typeManager);
        boolean hasClustering = view.definition().pendingClustering()
                .map(requested::equals)
                .orElseGet(() -> toPartitionFields(layout.spec()).equals(toPartitionFields(table.spec())) &&
                        toSortFields(layout.sortOrder()).equals(toSortFields(table.sortOrder())));
        return hasClustering &&
                IcebergTableProperties.getFileFormat(tableProperties) == IcebergUtil.getFileFormat(table.properties()) &&
                IcebergTableProperties.getFormatVersion(tableProperties) <= table.formatVersion() &&
                IcebergTableProperties.getDataLocation(tableProperties).equals(Optional.ofNullable(table.properties().get(WRITE_DATA_LOCATION))) &&
                newLocation(table, tableProperties).isEmpty();
    }

    // If nothing differs, the staged table stays as it is, and nothing is committed
    private void restate(StagedTable staged, MaterializedView view, ViewDefinition definition, Map<String, Object> tableProperties)
    {
        TableMetadata table = view.table();
        TableLayout layout = TableLayout.of(definition, ViewDefinition.Clustering.of(tableProperties), typeManager);
        Map<String, String> properties = new HashMap<>(Maps.filterKeys(table.properties(), key -> key.startsWith(StoredFormat.PROPERTY_PREFIX)));
        properties.putAll(Maps.filterValues(icebergProperties(view.name(), definition, layout, tableProperties), value -> !value.isEmpty()));
        properties.remove(FORMAT_VERSION);
        if (!properties.equals(table.properties())) {
            staged.update(_ -> table.replaceProperties(properties));
        }
        if (!definition.owner().equals(view.definition().owner())) {
            forgetErrors(staged, table);
        }
    }

    // An owner sees every error in the history, and one can quote a value that only the earlier owner could read
    private static void forgetErrors(StagedTable staged, TableMetadata table)
    {
        staged.setProperty(StoredFormat.HISTORY_PROPERTY, RefreshHistory.of(table).withoutErrors().toJson());
    }

    private static Optional<String> newLocation(TableMetadata table, Map<String, Object> tableProperties)
    {
        return getTableLocation(tableProperties)
                .map(LocationUtil::stripTrailingSlash)
                .filter(location -> !location.equals(stripTrailingSlash(table.location())));
    }

    Consumer<StagedTable> replacement(ConnectorSession session, SchemaTableName name, ViewDefinition definition, Map<String, Object> tableProperties)
    {
        ViewDefinition pending = definition.withPendingClustering(Optional.of(ViewDefinition.Clustering.of(tableProperties)));
        TableLayout layout = TableLayout.of(definition, ViewDefinition.Clustering.of(tableProperties), typeManager);
        Map<String, String> requested = icebergProperties(name, pending, layout, tableProperties);
        return staged -> {
            TableMetadata table = staged.current();
            Map<String, String> properties = new HashMap<>(Maps.filterValues(requested, value -> !value.isEmpty()));
            properties.put(FORMAT_VERSION, String.valueOf(Math.max(table.formatVersion(), IcebergTableProperties.getFormatVersion(tableProperties))));
            Damage.causeIn(table).ifPresent(cause -> properties.put(Damage.propertyOf(table), cause));
            staged.update(_ -> table.replaceProperties(properties));
            forgetErrors(staged, table);

            newLocation(table, tableProperties).ifPresent(location -> {
                checkEmpty(session, staged.io(), location);
                staged.update(metadata -> metadata.updateLocation(location));
            });
            // Whatever would stop the next refresh from laying the table out stops the replace instead
            ViewCommitter.checkReadable(name, layout.replace(staged.current()));
        };
    }

    public void rename(ConnectorSession session, ViewEntry view, SchemaTableName target)
    {
        TableMetadata table = view.usable().table();
        store.rename(session, view.name(), target);
        directory.remove(view.name());
        directory.put(ViewEntry.read(target, table).orElseThrow().usable());
    }

    private Map<String, String> icebergProperties(SchemaTableName name, ViewDefinition definition, TableLayout layout, Map<String, Object> tableProperties)
    {
        return ImmutableMap.<String, String>builder()
                .putAll(UPKEEP_DEFAULTS)
                .putAll(createTableProperties(
                        new ConnectorTableMetadata(name, layout.columns(), tableProperties, definition.clauses().comment()),
                        allowedExtraProperties))
                .put(StoredFormat.DEFINITION_PROPERTY, definition.toJson())
                .buildKeepingLast();
    }

    // Dropping the view deletes its directory
    private void checkEmpty(ConnectorSession session, FileIO io, String location)
    {
        Set<Location> ofDroppedViews = dropper.keptFiles();
        try {
            FileIterator files = fileSystemFactory.create(session.getIdentity(), IcebergTableCredentials.forFileIO(io)).listFiles(Location.of(location));
            while (files.hasNext()) {
                if (!ofDroppedViews.contains(files.next().location())) {
                    throw new TrinoException(ICEBERG_FILESYSTEM_ERROR, "Cannot create a materialized view on a non-empty location: " + location);
                }
            }
        }
        catch (IOException e) {
            throw new TrinoException(ICEBERG_FILESYSTEM_ERROR, "Cannot list the new view's location: " + location, e);
        }
    }
}
