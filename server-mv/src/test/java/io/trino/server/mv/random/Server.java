package io.trino.server.mv.random;

import com.google.inject.Key;
import io.airlift.testing.TestingTicker;
import io.trino.Session;
import io.trino.client.direct.DirectTrinoClient;
import io.trino.client.direct.DirectTrinoClient.QueryResultsListener;
import io.trino.dispatcher.DispatchQuery;
import io.trino.execution.QueryManagerConfig;
import io.trino.execution.QueryState;
import io.trino.operator.DirectExchangeClientSupplier;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.server.SessionContext;
import io.trino.server.mv.RewriteInOneTaskModule;
import io.trino.server.mv.choice.Verdicts.Verdict;
import io.trino.server.mv.report.RewriteLog;
import io.trino.server.testing.TestingTrinoServer;
import io.trino.spi.Page;
import io.trino.spi.QueryId;
import io.trino.spi.block.BlockEncodingSerde;
import io.trino.spi.type.Type;
import io.trino.testing.QueryRunner;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A server with the rewrite and with plans for one task, which is asked without its HTTP protocol.
 */
final class Server
        implements AutoCloseable
{
    private final QueryRunner runner;
    private final DirectTrinoClient client;

    Server()
            throws Exception
    {
        runner = LakeQueryRunner.builder()
                .setAdditionalModule(new RewriteInOneTaskModule(new TestingTicker()))
                .addExtraProperty("query.max-history", "20")
                .build();
        TestingTrinoServer coordinator = runner.getCoordinator();
        client = new DirectTrinoClient(
                coordinator.getDispatchManager(),
                coordinator.getQueryManager(),
                coordinator.getInstance(Key.get(QueryManagerConfig.class)),
                coordinator.getInstance(Key.get(DirectExchangeClientSupplier.class)),
                coordinator.getInstance(Key.get(BlockEncodingSerde.class)));
    }

    Result run(Session session, String sql)
            throws StatementFailure
    {
        Rows rows = new Rows();
        DispatchQuery query = client.execute(SessionContext.fromSession(session), sql, rows);
        if (query.getState() != QueryState.FINISHED) {
            throw new StatementFailure(query.getQueryId(), query.getFullQueryInfo().getFailureInfo());
        }
        return new Result(query.getQueryId(), rows.names, rows.types, rows.cells);
    }

    List<Verdict> verdicts(QueryId queryId)
    {
        return runner.getCoordinator().getInstance(Key.get(RewriteLog.class)).entries(queryId::equals).stream().map(RewriteLog.Entry::verdict).toList();
    }

    @Override
    public void close()
    {
        runner.close();
    }

    private static final class Rows
            implements QueryResultsListener
    {
        private final List<List<Cell>> cells = new ArrayList<>();
        private volatile List<String> names = List.of();
        private volatile List<Type> types = List.of();

        @Override
        public void setOutputColumns(List<String> columnNames, List<Type> columnTypes)
        {
            names = columnNames;
            types = columnTypes;
        }

        @Override
        public void consumeOutputPage(Page page)
        {
            for (int index = 0; index < page.getPositionCount(); index++) {
                int position = index;
                cells.add(IntStream.range(0, types.size()).mapToObj(channel -> Cell.of(types.get(channel), page.getBlock(channel), position)).toList());
            }
        }
    }
}
