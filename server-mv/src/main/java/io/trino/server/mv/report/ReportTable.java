package io.trino.server.mv.report;

import io.trino.security.AccessControl;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.InMemoryRecordSet;
import io.trino.spi.connector.RecordCursor;
import io.trino.spi.connector.SystemTable;
import io.trino.spi.predicate.TupleDomain;

/**
 * A table of {@code system.runtime} whose rows depend on who reads it.
 */
abstract class ReportTable
        implements SystemTable
{
    private final ConnectorTableMetadata table;
    private final AccessControl accessControl;

    ReportTable(ConnectorTableMetadata table, AccessControl accessControl)
    {
        this.table = table;
        this.accessControl = accessControl;
    }

    abstract void addRows(InMemoryRecordSet.Builder rows, Viewer viewer, TupleDomain<Integer> constraint);

    @Override
    public Distribution getDistribution()
    {
        return Distribution.SINGLE_COORDINATOR;
    }

    @Override
    public ConnectorTableMetadata getTableMetadata()
    {
        return table;
    }

    @Override
    public RecordCursor cursor(ConnectorTransactionHandle transaction, ConnectorSession session, TupleDomain<Integer> constraint)
    {
        InMemoryRecordSet.Builder rows = InMemoryRecordSet.builder(table);
        addRows(rows, new Viewer(accessControl, session), constraint);
        return rows.build().cursor();
    }
}
