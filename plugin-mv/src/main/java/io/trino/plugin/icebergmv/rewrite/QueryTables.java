package io.trino.plugin.icebergmv.rewrite;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.catalog.CatalogAliases;
import io.trino.plugin.icebergmv.catalog.OtherCatalogTable;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.plugin.icebergmv.common.protocol.Request;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.TableMetadata;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.OTHER_SNAPSHOT;

/**
 * Tells which of the catalog's tables a query's scans read, whether they name them directly, through an alias or through a resource link.
 */
final class QueryTables
{
    private final ViewCatalog catalog;
    private final CatalogAliases aliases;

    @Inject
    QueryTables(ViewCatalog catalog, CatalogAliases aliases)
    {
        this.catalog = catalog;
        this.aliases = aliases;
    }

    Set<String> aliases()
    {
        return aliases.configured();
    }

    /**
     * It loads no table that the query has not.
     */
    List<QueryTable> of(ConnectorSession session, List<Request.Scan> scans)
    {
        List<QueryTable> tables = new ArrayList<>();
        for (Request.Scan scan : scans) {
            SchemaTableName name = scan.table().getSchemaTableName();
            if (catalog.contains(scan.table())) {
                snapshotScan(scan.handle()).ifPresent(handle -> tables.add(new QueryTable(name, handle.getSnapshotId(), metadata(session, name))));
            }
            else {
                OtherCatalogTable.of(scan.handle()).ifPresent(other -> tables.add(new QueryTable(name, other.snapshotId(), Optional.empty())));
            }
        }
        return tables;
    }

    /**
     * @param ownHandle is given this catalog's handle on the rows that an alias reads
     */
    Reply.Table resolve(ConnectorSession session, Request.Scan scan, Consumer<ConnectorTableHandle> ownHandle)
    {
        SchemaTableName name = scan.table().getSchemaTableName();
        Optional<Reply.Table> found;
        if (catalog.contains(scan.table())) {
            found = snapshotScan(scan.handle()).flatMap(handle -> metadata(session, name).map(table -> describe(table, handle.getSnapshotId())));
        }
        else {
            found = OtherCatalogTable.of(scan.handle()).flatMap(other -> aliases.sameTable(session, catalog, name, other).map(table -> {
                ownHandle.accept(Handles.of(name, table, other.snapshotId(), table.schema()));
                return describe(table, other.snapshotId());
            }));
        }
        return found.orElseGet(() -> new Reply.Table(Optional.empty(), 0, false));
    }

    /**
     * The scans under the names that a view gives their tables. A match tells tables apart only by their uuid, so a scan
     * is held against every source that has it.
     *
     * @throws Rejection unless all those names lead to one table
     */
    List<IcebergTableHandle> asSourcesOf(ConnectorSession session, RefreshState state, List<IcebergTableHandle> scans)
    {
        List<IcebergTableHandle> renamed = new ArrayList<>();
        for (IcebergTableHandle scan : scans) {
            TableMetadata table = metadata(session, scan.getSchemaTableName()).orElseThrow();
            List<SourceState> sources = state.sources().stream().filter(source -> source.hasSnapshots() && source.hasUuidOf(table)).toList();
            if (sources.isEmpty()) {
                throw ViewOffer.sourcesRedefined();
            }
            if (sources.stream().map(SourceState::snapshotId).distinct().count() > 1) {
                throw OTHER_SNAPSHOT.because("The last refresh read two versions of one table, under two names");
            }
            sources.forEach(source -> renamed.add(source.tableName().equals(scan.getSchemaTableName()) ? scan : rename(session, scan, table, source)));
        }
        return renamed;
    }

    /**
     * Empty unless it reads a snapshot of a table as a query named it. A token's scan has the table's name but other rows.
     */
    static Optional<IcebergTableHandle> snapshotScan(ConnectorTableHandle handle)
    {
        return handle instanceof IcebergTableHandle table && !Handles.isPinned(table) ? Optional.of(table) : Optional.empty();
    }

    // A table that was registered from another's files has its uuid, and then goes its own way
    private IcebergTableHandle rename(ConnectorSession session, IcebergTableHandle scan, TableMetadata table, SourceState source)
    {
        TableMetadata named = metadata(session, source.tableName()).orElseThrow(ViewOffer::sourcesRedefined);
        if (!Objects.equals(named.metadataFileLocation(), table.metadataFileLocation())) {
            throw OTHER_SNAPSHOT.because("The query names a table otherwise than the view does, and the two names do not lead to the same version of it");
        }
        return Handles.of(source.tableName(), named, scan.getSnapshotId(), SchemaParser.fromJson(scan.getTableSchemaJson()));
    }

    private Optional<TableMetadata> metadata(ConnectorSession session, SchemaTableName name)
    {
        return catalog.table(session, name).map(table -> table.operations().current());
    }

    private static Reply.Table describe(TableMetadata table, OptionalLong snapshotId)
    {
        return new Reply.Table(
                Optional.of(SourceState.uuidOf(table)),
                SnapshotLineage.recordCount(table, snapshotId),
                snapshotId.equals(SnapshotLineage.currentSnapshotId(table)));
    }
}
