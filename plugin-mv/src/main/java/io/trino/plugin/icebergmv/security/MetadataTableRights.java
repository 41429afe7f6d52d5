package io.trino.plugin.icebergmv.security;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.catalog.glue.ForeignEntries;
import io.trino.plugin.icebergmv.trino.Caller;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.security.AccessDeniedException;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.TableMetadata;

import java.util.List;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * Who may read a view's metadata tables, such as {@code "view$files"}, and what they see. These hold counts of rows and the bounds of columns.
 */
public final class MetadataTableRights
{
    private final ViewCatalog catalog;
    private final ForeignEntries foreignEntries;

    @Inject
    MetadataTableRights(ViewCatalog catalog, ForeignEntries foreignEntries)
    {
        this.catalog = catalog;
        this.foreignEntries = foreignEntries;
    }

    /**
     * @return the view's table without what it keeps from its readers; empty if the table is shown as it is
     * @throws AccessDeniedException for a view, ours or AWS's, that the user may not read whole
     */
    public Optional<BaseTable> check(ConnectorSession session, SchemaTableName metadataTable, SchemaTableName name)
    {
        Optional<BaseTable> view = catalog.table(session, name).filter(found -> StoredFormat.isView(found.operations().current()));
        boolean isView = view.isPresent() || foreignEntries.awsView(name).isPresent();
        // A handle was checked when it was made, maybe for a logical view's definer
        if (isView && !Caller.holdsSystemTableHandle() && !catalog.mayReadAll(session, name)) {
            throw new AccessDeniedException(
                    "Cannot select from %s without the right to all of %s, with no row filter or mask".formatted(metadataTable, name));
        }
        return view.map(MetadataTableRights::withoutHiddenState);
    }

    private static BaseTable withoutHiddenState(BaseTable table)
    {
        TableMetadata metadata = table.operations().current();
        List<Long> hidden = metadata.snapshots().stream()
                .filter(StoredFormat::isPrivate)
                .map(Snapshot::snapshotId)
                .collect(toImmutableList());
        TableMetadata shown = TableMetadata.buildFrom(metadata)
                .removeSnapshots(hidden)
                .removeProperties(Set.of(StoredFormat.HISTORY_PROPERTY))
                .discardChanges()
                .withMetadataLocation(metadata.metadataFileLocation())
                .build();
        return new BaseTable(new StaticTableOperations(shown, table.io(), table.locationProvider()), table.name(), _ -> {});
    }
}
