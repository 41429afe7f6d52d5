package io.trino.plugin.icebergmv.scan.pinned;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.view.FileColumn;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableCredentials;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.Constraint;
import io.trino.spi.connector.ConstraintApplicationResult;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.statistics.TableStatistics;
import io.trino.spi.type.TypeManager;
import io.trino.spi.type.TypeOperators;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.iceberg.IcebergSplitManager.ICEBERG_DOMAIN_COMPACTION_THRESHOLD;
import static io.trino.spi.type.BigintType.BIGINT;

/**
 * Answers the engine's questions about a {@link FileScanHandle}.
 */
public final class FileScanMetadata
        implements ConnectorMetadata
{
    private final PinnedScans scans;
    private final IcebergMetadata tables;
    private final TypeOperators operators;

    @Inject
    public FileScanMetadata(PinnedScans scans, IcebergMetadata tables, TypeManager typeManager)
    {
        this.scans = scans;
        this.tables = tables;
        this.operators = typeManager.getTypeOperators();
    }

    @Override
    public SchemaTableName getTableName(ConnectorSession session, ConnectorTableHandle table)
    {
        return ((FileScanHandle) table).table().getSchemaTableName();
    }

    @Override
    public ConnectorTableMetadata getTableMetadata(ConnectorSession session, ConnectorTableHandle table)
    {
        return new ConnectorTableMetadata(
                getTableName(session, table),
                getColumnHandles(session, table).values().stream().map(column -> getColumnMetadata(session, table, column)).collect(toImmutableList()));
    }

    @Override
    public Map<String, ColumnHandle> getColumnHandles(ConnectorSession session, ConnectorTableHandle table)
    {
        return scans.fileScan((FileScanHandle) table).columns();
    }

    @Override
    public ColumnMetadata getColumnMetadata(ConnectorSession session, ConnectorTableHandle table, ColumnHandle column)
    {
        return column instanceof FileColumn stored
                ? new ColumnMetadata(stored.name(), stored.type())
                : new ColumnMetadata(((SignColumn) column).name(), BIGINT);
    }

    @Override
    public Optional<ConnectorTableCredentials> getTableCredentials(ConnectorSession session, ConnectorTableHandle table)
    {
        return tables.getTableCredentials(session, ((FileScanHandle) table).table());
    }

    /**
     * Prunes files and row groups, and enforces nothing: the files come from more than one snapshot.
     */
    @Override
    public Optional<ConstraintApplicationResult<ConnectorTableHandle>> applyFilter(ConnectorSession session, ConnectorTableHandle table, Constraint constraint)
    {
        FileScanHandle handle = (FileScanHandle) table;
        TupleDomain<IcebergColumnHandle> before = handle.table().getUnenforcedPredicate();
        TupleDomain<IcebergColumnHandle> predicate = before.intersect(
                Handles.toFields(constraint.getSummary(), operators).simplify(ICEBERG_DOMAIN_COMPACTION_THRESHOLD));
        if (predicate.equals(before)) {
            return Optional.empty();
        }
        FileScanHandle filtered = new FileScanHandle(handle.token(), handle.description(), Handles.withPredicate(handle.table(), predicate));
        return Optional.of(new ConstraintApplicationResult<>(filtered, constraint.getSummary(), constraint.getExpression(), false));
    }

    /**
     * The scan's true size, so that a small change becomes the build side of its joins.
     */
    @Override
    public TableStatistics getTableStatistics(ConnectorSession session, ConnectorTableHandle table)
    {
        FileScan scan = scans.fileScan((FileScanHandle) table);
        List<FileColumn> columns = ImmutableList.copyOf(Iterables.filter(scan.columns().values(), FileColumn.class));
        return ScanStatistics.of(scan.table(), scan.rows(), Maps.toMap(columns, column -> column.field().getId()));
    }
}
