package io.trino.server.mv.report;

import com.google.common.collect.Lists;
import io.trino.security.AccessControl;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.InMemoryRecordSet;
import io.trino.spi.connector.RecordCursor;
import io.trino.spi.connector.SystemTable;
import io.trino.spi.metrics.Distribution;
import io.trino.spi.predicate.TupleDomain;

import java.util.Collection;
import java.util.List;

import static io.trino.spi.type.VarcharType.VARCHAR;

/**
 * A table of {@code system.runtime} whose rows depend on who reads it.
 */
public abstract class ReportTable
        implements SystemTable
{
    private final ConnectorTableMetadata table;
    private final AccessControl accessControl;

    protected ReportTable(ConnectorTableMetadata table, AccessControl accessControl)
    {
        this.table = table;
        this.accessControl = accessControl;
    }

    protected abstract List<List<?>> rows(Viewer viewer, TupleDomain<Integer> constraint);

    protected static Block textArray(Collection<String> texts)
    {
        BlockBuilder array = VARCHAR.createBlockBuilder(null, texts.size());
        texts.forEach(text -> VARCHAR.writeString(array, text));
        return array.build();
    }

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
        List<List<?>> rows = rows(new Viewer(accessControl, session), constraint);
        // Its builder takes no intervals
        return new InMemoryRecordSet(Lists.transform(table.getColumns(), ColumnMetadata::getType), rows).cursor();
    }
}
