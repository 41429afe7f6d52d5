package io.trino.server.mv.advisor;

import com.google.common.collect.Lists;
import io.trino.security.AccessControl;
import io.trino.server.mv.report.ReportTable;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.RecordPageSource;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.Type;

import java.util.List;

/**
 * A table whose rows wait for the advisor's queries. If each reader held a task thread meanwhile, a few would leave none to run those queries.
 */
abstract class AdviceTable
        extends ReportTable
{
    private final OwnQueries queries;

    AdviceTable(ConnectorTableMetadata table, AccessControl accessControl, OwnQueries queries)
    {
        super(table, accessControl);
        this.queries = queries;
    }

    @Override
    public ConnectorPageSource pageSource(ConnectorTransactionHandle transaction, ConnectorSession session, TupleDomain<Integer> constraint)
    {
        List<Type> types = Lists.transform(getTableMetadata().getColumns(), ColumnMetadata::getType);
        return new AwaitedPageSource(queries.inBackground(() -> new RecordPageSource(types, cursor(transaction, session, constraint))));
    }
}
