package io.trino.plugin.icebergmv.maintain;

import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.incremental.SourceFacts;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types.NestedField;

import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

import static io.trino.plugin.iceberg.TableStatisticsReader.readNdvs;

/**
 * The facts about a query's tables that their metadata has.
 *
 * @param lastRead the sources as the view's last refresh found them
 */
public record TableFacts(ConnectorSession session, ViewCatalog catalog, List<SourceState> lastRead, long hiddenRows)
        implements SourceFacts
{
    /**
     * For a query that has not been refreshed.
     */
    public static TableFacts of(ConnectorSession session, ViewCatalog catalog)
    {
        return new TableFacts(session, catalog, List.of(), 0);
    }

    public static TableFacts of(InspectedView inspected)
    {
        return inspected.view().state()
                .map(state -> new TableFacts(
                        inspected.session(),
                        inspected.catalog(),
                        state.sources(),
                        SnapshotLineage.recordCount(inspected.view().table(), state.contents().snapshotId(Store.HIDDEN))))
                .orElseGet(() -> of(inspected.session(), inspected.catalog()));
    }

    @Override
    public long rows(CatalogSchemaTableName name)
    {
        TableMetadata table = table(name).operations().current();
        return SnapshotLineage.recordCount(table, SnapshotLineage.currentSnapshotId(table));
    }

    @Override
    public OptionalLong distinctValues(CatalogSchemaTableName name, String column)
    {
        BaseTable table = table(name);
        NestedField field = table.schema().asStruct().caseInsensitiveField(column);
        if (field == null || table.currentSnapshot() == null) {
            return OptionalLong.empty();
        }
        return readNdvs(table, table.currentSnapshot().snapshotId(), Set.of(field.fieldId())).values().stream().mapToLong(count -> count).findFirst();
    }

    @Override
    public boolean hasChanged(CatalogSchemaTableName name)
    {
        TableMetadata table = table(name).operations().current();
        return earlierSnapshots(name).anyMatch(earlier -> !SnapshotLineage.haveSameRows(table, earlier, SnapshotLineage.currentSnapshotId(table)));
    }

    @Override
    public boolean hasLostRows(CatalogSchemaTableName name)
    {
        TableMetadata table = table(name).operations().current();
        return earlierSnapshots(name).anyMatch(earlier -> SnapshotLineage.hasRemovalBetween(table, earlier, SnapshotLineage.currentSnapshotId(table)));
    }

    private Stream<OptionalLong> earlierSnapshots(CatalogSchemaTableName name)
    {
        return lastRead.stream().filter(source -> source.hasSnapshots() && source.qualifiedName().equals(name)).map(SourceState::snapshotId);
    }

    private BaseTable table(CatalogSchemaTableName name)
    {
        return catalog.table(session, name.getSchemaTableName()).orElseThrow();
    }
}
