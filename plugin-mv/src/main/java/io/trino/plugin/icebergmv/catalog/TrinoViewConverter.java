package io.trino.plugin.icebergmv.catalog;

import com.google.inject.Inject;
import io.trino.filesystem.Location;
import io.trino.plugin.iceberg.catalog.TrinoCatalog;
import io.trino.plugin.iceberg.catalog.TrinoCatalogFactory;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.plugin.icebergmv.view.ViewSettings;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorMaterializedViewDefinition;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.util.LocationUtil;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Consumer;

import static com.google.common.util.concurrent.MoreExecutors.directExecutor;
import static io.trino.plugin.iceberg.IcebergTableName.isMaterializedViewStorage;
import static io.trino.plugin.iceberg.IcebergUtil.getIcebergTableProperties;
import static io.trino.plugin.iceberg.IcebergUtil.parseVersion;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;

/**
 * Turns a view that Trino's own connector made into one of this connector's. Its storage table becomes the view's table, in place,
 * with the definition pending as after a replace: its rows were stored under other rules, so they are not read again.
 */
public final class TrinoViewConverter
{
    private final TrinoCatalogFactory catalogs;
    private final TrinoViewEntries entries;
    private final ViewLifecycle lifecycle;
    private final ViewDirectory directory;

    @Inject
    public TrinoViewConverter(TrinoCatalogFactory catalogs, TrinoViewEntries entries, ViewLifecycle lifecycle, ViewDirectory directory)
    {
        this.catalogs = catalogs;
        this.entries = entries;
        this.lifecycle = lifecycle;
        this.directory = directory;
    }

    /**
     * Keeps the query, the owner, the comments and the properties.
     */
    public void convert(ConnectorSession session, SchemaTableName name)
    {
        swap(session, name, (view, storage) -> {
            // The caller must not become the owner by default
            if (view.getOwner().isEmpty()) {
                throw new TrinoException(
                        NOT_SUPPORTED,
                        "Materialized view %s has no owner in the catalog. Run CREATE OR REPLACE MATERIALIZED VIEW as the user who should own it"
                                .formatted(name));
            }
            ViewSettings defaults = new ViewSettings(RefreshPolicy.AUTO, Optional.empty(), Optional.empty(), Optional.empty(), false, true, List.of());
            return lifecycle.replacement(session, name, ViewDefinition.of(session, view, defaults), getIcebergTableProperties(storage));
        });
    }

    public void replace(ConnectorSession session, SchemaTableName name, ViewDefinition definition, Map<String, Object> tableProperties)
    {
        swap(session, name, (_, _) -> lifecycle.replacement(session, name, definition, tableProperties));
    }

    private void swap(ConnectorSession session, SchemaTableName name, BiFunction<ConnectorMaterializedViewDefinition, BaseTable, Consumer<StagedTable>> change)
    {
        TrinoViewEntries.Swap swap = entries.prepareSwap(session, name);
        // A new catalog, so that what is converted is no older than the entry just noted
        TrinoCatalog catalog = catalogs.create(session.getIdentity());
        ConnectorMaterializedViewDefinition view = catalog.getMaterializedView(session, name)
                .orElseThrow(() -> new TrinoException(NOT_SUPPORTED, "%s is not a materialized view that Trino's own Iceberg connector made".formatted(name)));
        SchemaTableName storageName = view.getStorageTable().orElseThrow().getSchemaTableName();
        BaseTable storage = catalog.loadTable(session, storageName);
        TableMetadata before = storage.operations().current();

        StagedTable staged = new StagedTable(name, storage.operations(), before, directExecutor());
        change.apply(view, storage).accept(staged);
        staged.awaitFiles();
        int version = parseVersion(Location.of(before.metadataFileLocation()).fileName()) + 1;
        String location = "%s/metadata/%05d-%s.metadata.json".formatted(
                LocationUtil.stripTrailingSlash(staged.current().location()),
                version,
                UUID.randomUUID());
        TableMetadataParser.write(staged.current(), storage.io().newOutputFile(location));
        swap.commit(staged.current(), location);
        directory.put(staged.view());

        if (!isMaterializedViewStorage(storageName.getTableName())) {
            // A storage table with an entry of its own would share the view's files
            catalog.unregisterTable(session, storageName);
        }
    }
}
