package io.trino.plugin.icebergmv.catalog;

import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.encryption.EncryptionManager;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;

import static org.apache.iceberg.SnapshotRef.MAIN_BRANCH;

/**
 * Shows a refresh's transaction its sources as they were at a {@link GraphMoment}. Each is loaded with the transaction's own rights and
 * credentials, and then has its branch moved back in memory, so that analysis, freshness and every kind of scan agree.
 */
public final class TransactionMoment
{
    private final Map<SchemaTableName, TableMetadata> rewound = new ConcurrentHashMap<>();
    private final Map<CatalogSchemaTableName, OptionalLong> movedAliases = new ConcurrentHashMap<>();

    private volatile Optional<Refresh> refresh = Optional.empty();
    private volatile Optional<String> loss = Optional.empty();

    /**
     * @param target the view that is refreshed, which stays as it is
     */
    public void begin(GraphMoment moment, SchemaTableName target)
    {
        refresh = Optional.of(new Refresh(moment, target));
    }

    public BaseTable rewind(SchemaTableName name, BaseTable latest)
    {
        Optional<TableMetadata> earlier = earlier(name);
        if (earlier.isEmpty()) {
            return latest;
        }
        TableMetadata present = latest.operations().current();
        TableMetadata shown = rewound.computeIfAbsent(name, _ -> rewind(name, present, earlier.get()));
        return shown.refs().equals(present.refs()) ? latest : new BaseTable(new ReadOnly(shown, latest.operations()), latest.name(), _ -> {});
    }

    /**
     * Why the sources cannot all be read as they were. A load does not fail for it, since its caller could take that for staleness.
     */
    public Optional<String> loss(List<SourceState> sources)
    {
        return loss.or(() -> sources.stream()
                .filter(source -> source.kind() == SourceState.Kind.LOGICAL_VIEW)
                .filter(source -> refresh.flatMap(found -> found.moment().logicalView(source.tableName()))
                        .filter(earlier -> !SourceState.ofLogicalView(source.qualifiedName(), earlier).equals(source))
                        .isPresent())
                .map(source -> "View %s was redefined".formatted(source.tableName()))
                .findFirst());
    }

    /**
     * Whether another catalog would read a source at a later snapshot, so that only a token names the right one.
     */
    public boolean needsTokens()
    {
        return !movedAliases.isEmpty();
    }

    /**
     * The source as a query that has no tokens reads it.
     */
    public SourceState asReadByName(SourceState source)
    {
        return source.withSnapshotId(movedAliases.getOrDefault(source.qualifiedName(), source.snapshotId()));
    }

    boolean isRewound(SchemaTableName name)
    {
        return rewound.containsKey(name);
    }

    /**
     * @param aliasSnapshotId the one that the other catalog reads
     */
    SourceState throughAlias(SourceState source, OptionalLong aliasSnapshotId)
    {
        OptionalLong snapshotId = earlier(source.tableName()).filter(_ -> loss.isEmpty()).map(SnapshotLineage::currentSnapshotId).orElse(aliasSnapshotId);
        if (!snapshotId.equals(aliasSnapshotId)) {
            movedAliases.put(source.qualifiedName(), aliasSnapshotId);
        }
        return source.withSnapshotId(snapshotId);
    }

    private Optional<TableMetadata> earlier(SchemaTableName name)
    {
        return refresh.filter(found -> !found.target().equals(name)).flatMap(found -> found.moment().table(name));
    }

    private TableMetadata rewind(SchemaTableName name, TableMetadata present, TableMetadata earlier)
    {
        List<String> refs = StoredFormat.isView(present) ? List.of(MAIN_BRANCH, StoredFormat.REFRESH_TAG) : List.of(MAIN_BRANCH);
        boolean isSame = Objects.equals(present.uuid(), earlier.uuid()) &&
                present.schema().sameSchema(earlier.schema()) &&
                versionOfView(name, present).equals(versionOfView(name, earlier));
        if (!isSame || refs.stream().map(earlier::ref).anyMatch(ref -> ref != null && present.snapshot(ref.snapshotId()) == null)) {
            loss = Optional.of("Source %s was replaced or altered, or its snapshot has expired".formatted(name));
            return present;
        }
        TableMetadata.Builder shown = TableMetadata.buildFrom(present).discardChanges().withMetadataLocation(present.metadataFileLocation());
        for (String ref : refs) {
            Optional.ofNullable(earlier.ref(ref)).ifPresentOrElse(position -> shown.setRef(ref, position), () -> shown.removeRef(ref));
        }
        return shown.build();
    }

    private static Optional<String> versionOfView(SchemaTableName name, TableMetadata table)
    {
        return ViewEntry.read(name, table).orElse(null) instanceof MaterializedView view ? Optional.of(view.definition().versionId()) : Optional.empty();
    }

    private record Refresh(GraphMoment moment, SchemaTableName target) {}

    private record ReadOnly(TableMetadata current, TableOperations latest)
            implements TableOperations
    {
        @Override
        public TableMetadata refresh()
        {
            return current;
        }

        @Override
        public void commit(TableMetadata base, TableMetadata metadata)
        {
            throw new UnsupportedOperationException("An earlier state of a table cannot be written to");
        }

        @Override
        public FileIO io()
        {
            return latest.io();
        }

        @Override
        public EncryptionManager encryption()
        {
            return latest.encryption();
        }

        @Override
        public String metadataFileLocation(String fileName)
        {
            return latest.metadataFileLocation(fileName);
        }

        @Override
        public LocationProvider locationProvider()
        {
            return latest.locationProvider();
        }
    }
}
