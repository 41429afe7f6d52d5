package io.trino.plugin.icebergmv.catalog.glue;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.ImmutableMap;
import com.google.inject.Inject;
import io.trino.plugin.hive.TrinoViewUtil;
import io.trino.plugin.hive.metastore.glue.GlueConverter;
import io.trino.plugin.iceberg.catalog.TrinoCatalog;
import io.trino.plugin.iceberg.encryption.EncryptionManagerFactory;
import io.trino.plugin.icebergmv.catalog.EntryMarks;
import io.trino.plugin.icebergmv.catalog.MetadataFiles;
import io.trino.plugin.icebergmv.catalog.ViewStore;
import io.trino.plugin.icebergmv.catalog.ViewStore.Hint;
import io.trino.plugin.icebergmv.catalog.ViewStore.ListedTable;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.plugin.icebergmv.view.TableLayout;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorViewDefinition;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.Transactions;
import org.apache.iceberg.io.FileIO;
import software.amazon.awssdk.services.glue.model.Table;

import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

import static com.google.common.base.Suppliers.memoize;
import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static io.trino.plugin.hive.util.HiveUtil.isIcebergTable;
import static io.trino.plugin.iceberg.IcebergUtil.fixBrokenMetadataLocation;
import static java.util.function.Function.identity;

public final class GlueViewStore
        implements ViewStore
{
    private static final int MAX_PLAIN_TABLES = 500_000;

    private final GlueTables glue;
    private final GlueRenames renames;
    private final MetadataFiles metadataFiles;
    private final TypeManager typeManager;
    private final EncryptionManagerFactory encryption;
    // An entry without the mark can still be a view, but a plain table never becomes one, so one look at each is enough
    private final Cache<EntryId, Boolean> plainTables = buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(MAX_PLAIN_TABLES));

    @Inject
    public GlueViewStore(GlueTables glue, GlueRenames renames, MetadataFiles metadataFiles, TypeManager typeManager, EncryptionManagerFactory encryption)
    {
        this.glue = glue;
        this.renames = renames;
        this.metadataFiles = metadataFiles;
        this.typeManager = typeManager;
        this.encryption = encryption;
    }

    @Override
    public TableOperations operations(ConnectorSession session, SchemaTableName name)
    {
        return new GlueViewOperations(glue, renames, metadataFiles, typeManager, encryption, session, name, Optional.empty());
    }

    @Override
    public Transaction newCreateTransaction(
            ConnectorSession session,
            SchemaTableName name,
            TableLayout layout,
            Optional<String> location,
            Map<String, String> properties)
    {
        return Transactions.createTableTransaction(
                name.toString(),
                new GlueViewOperations(glue, renames, metadataFiles, typeManager, encryption, session, name, location),
                TableMetadata.newTableMetadata(layout.schema(), layout.spec(), layout.sortOrder(), location.orElseThrow(), properties));
    }

    @Override
    public void rename(ConnectorSession session, SchemaTableName source, SchemaTableName target)
    {
        renames.rename(source, target);
    }

    @Override
    public boolean claimFiles(ConnectorSession session, SchemaTableName name)
    {
        return glue.find(name).filter(entry -> renames.settle(name, entry)).isPresent();
    }

    @Override
    public boolean isMarkedAsView(ConnectorSession session, SchemaTableName name)
    {
        return glue.find(name)
                .filter(entry -> EntryMarks.isView(entry.parameters(), location -> metadataFiles.read(metadataFiles.io(session), location)))
                .isPresent();
    }

    @Override
    public boolean listsColumnsWithoutLoading()
    {
        return true;
    }

    @Override
    public Map<SchemaTableName, ListedTable> list(ConnectorSession session, TrinoCatalog catalog, String schema)
    {
        FileIO io = metadataFiles.io(session);
        ImmutableMap.Builder<SchemaTableName, ListedTable> tables = ImmutableMap.builder();
        for (Table entry : glue.list(schema)) {
            Optional<String> location = GlueEntries.metadataLocation(entry);
            if (!isIcebergTable(entry.parameters()) || location.isEmpty()) {
                continue;
            }
            EntryId id = new EntryId(new SchemaTableName(schema, entry.name()), Optional.ofNullable(entry.createTime()));
            Hint unmarked = plainTables.getIfPresent(id) == null ? Hint.UNKNOWN : Hint.PLAIN_TABLE;
            tables.put(id.name(), new ListedTable(isMarked(entry) ? Hint.VIEW : unmarked, memoize(() -> {
                TableMetadata metadata = metadataFiles.read(io, fixBrokenMetadataLocation(location.get()));
                if (!StoredFormat.isView(metadata)) {
                    plainTables.put(id, true);
                }
                return metadata;
            })));
        }
        return tables.buildKeepingLast();
    }

    @Override
    public Function<SchemaTableName, Optional<ConnectorViewDefinition>> logicalViews(ConnectorSession session, TrinoCatalog catalog, String schema)
    {
        Map<String, Table> entries = glue.list(schema).stream().collect(toImmutableMap(Table::name, identity(), (_, later) -> later));
        return name -> Optional.ofNullable(entries.get(name.getTableName())).flatMap(entry -> TrinoViewUtil.getView(
                Optional.ofNullable(entry.viewOriginalText()), GlueConverter.getTableType(entry), entry.parameters(), Optional.ofNullable(entry.owner())));
    }

    private static boolean isMarked(Table entry)
    {
        return entry.parameters().containsKey(EntryMarks.VIEW_PARAMETER);
    }

    private record EntryId(SchemaTableName name, Optional<Instant> created) {}
}
