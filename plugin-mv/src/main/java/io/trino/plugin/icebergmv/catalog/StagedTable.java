package io.trino.plugin.icebergmv.catalog;

import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshHistory;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.encryption.EncryptionManager;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.UnaryOperator;

/**
 * A table whose commits stay in memory, so that any series of Iceberg updates can go to the catalog as one.
 */
public final class StagedTable
        implements TableOperations
{
    private static final Logger log = Logger.get(StagedTable.class);

    private final SchemaTableName name;
    private final TableOperations operations;
    private final ManifestUploads uploads;
    private final Set<String> newFiles = ConcurrentHashMap.newKeySet();
    private TableMetadata current;

    StagedTable(SchemaTableName name, TableOperations operations, TableMetadata base, Executor executor)
    {
        this.name = name;
        this.operations = operations;
        this.uploads = new ManifestUploads(operations.io(), executor);
        this.current = base;
    }

    public BaseTable table()
    {
        return new BaseTable(this, name.toString(), _ -> {});
    }

    public MaterializedView view()
    {
        return ViewEntry.read(name, current).orElseThrow().usable();
    }

    public void update(UnaryOperator<TableMetadata> update)
    {
        current = update.apply(current);
    }

    public void setProperty(String key, String value)
    {
        current = TableMetadata.buildFrom(current).setProperties(Map.of(key, value)).build();
    }

    public void setDefinition(ViewDefinition definition)
    {
        setProperty(StoredFormat.DEFINITION_PROPERTY, definition.toJson());
    }

    public void addToHistory(RefreshRecord refresh)
    {
        setProperty(StoredFormat.HISTORY_PROPERTY, RefreshHistory.of(current).with(refresh).toJson());
    }

    /**
     * To be called before the catalog hears of the commit.
     */
    void awaitFiles()
    {
        uploads.await();
    }

    void deleteNewFiles()
    {
        try {
            CatalogUtil.deleteFiles(uploads.settled(), newFiles, "uncommitted metadata");
        }
        catch (RuntimeException e) {
            log.warn(e, "Cannot delete the files of a failed commit to %s", name);
        }
    }

    @Override
    public TableMetadata current()
    {
        return current;
    }

    @Override
    public TableMetadata refresh()
    {
        return current;
    }

    @Override
    public void commit(TableMetadata base, TableMetadata metadata)
    {
        current = metadata;
    }

    @Override
    public FileIO io()
    {
        return uploads;
    }

    @Override
    public EncryptionManager encryption()
    {
        return operations.encryption();
    }

    @Override
    public String metadataFileLocation(String fileName)
    {
        String location = operations.metadataFileLocation(fileName);
        newFiles.add(location);
        return location;
    }

    @Override
    public LocationProvider locationProvider()
    {
        return operations.locationProvider();
    }
}
