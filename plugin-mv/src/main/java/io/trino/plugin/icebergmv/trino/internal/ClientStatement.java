package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.base.Stopwatch;
import io.trino.Session;
import io.trino.dispatcher.DispatchManager;
import io.trino.dispatcher.DispatchQuery;
import io.trino.execution.SqlQueryExecution;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.spi.QueryId;
import io.trino.sql.parser.SqlParser;
import io.trino.sql.tree.Execute;
import io.trino.sql.tree.ExecuteImmediate;
import io.trino.sql.tree.Explain;
import io.trino.sql.tree.ExplainAnalyze;
import io.trino.sql.tree.Statement;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

import static com.google.common.base.Preconditions.checkState;
import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;

/**
 * The statement that a client sent, which a connector is not told.
 */
record ClientStatement(Session session, StoredQuery query)
{
    private static final Duration REGISTRATION_LIMIT = Duration.ofSeconds(10);

    /**
     * Empty for a plan that other code in the server makes, whose text no one can get at.
     */
    static Optional<ClientStatement> of(EngineServices services, QueryId queryId)
    {
        DispatchManager dispatcher = services.dispatcher();
        if (!dispatcher.isQueryRegistered(queryId) && !isCalledByQueryExecution()) {
            return Optional.empty();
        }
        DispatchQuery query = awaitRegistration(dispatcher, queryId);
        Session session = query.getSession();
        StoredQuery text = new StoredQuery(query.getBasicQueryInfo().getQuery(), session.getCatalog(), session.getSchema(), List.of(), Optional.empty());
        return Optional.of(new ClientStatement(session, text));
    }

    /**
     * Looks through EXPLAIN and EXECUTE.
     */
    static Statement parse(SqlParser parser, String sql, Session session)
    {
        return unwrap(parser, parser.createStatement(sql), session);
    }

    private static Statement unwrap(SqlParser parser, Statement statement, Session session)
    {
        return switch (statement) {
            case Explain explain -> unwrap(parser, explain.getStatement(), session);
            case ExplainAnalyze explain -> unwrap(parser, explain.getStatement(), session);
            case Execute execute -> parse(parser, session.getPreparedStatementFromExecute(execute), session);
            case ExecuteImmediate execute -> parse(parser, execute.getStatement().getValue(), session);
            default -> statement;
        };
    }

    private static boolean isCalledByQueryExecution()
    {
        return StackWalker.getInstance().walk(frames -> frames.anyMatch(frame -> frame.getClassName().equals(SqlQueryExecution.class.getName())));
    }

    // Analysis starts just before the query is registered
    private static DispatchQuery awaitRegistration(DispatchManager dispatcher, QueryId queryId)
    {
        Stopwatch waited = Stopwatch.createStarted();
        while (!dispatcher.isQueryRegistered(queryId)) {
            checkState(waited.elapsed().compareTo(REGISTRATION_LIMIT) < 0, "Cannot find the text of query %s", queryId);
            sleepUninterruptibly(Duration.ofMillis(1));
        }
        return dispatcher.getQuery(queryId);
    }
}
