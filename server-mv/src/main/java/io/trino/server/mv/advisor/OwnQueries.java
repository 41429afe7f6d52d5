package io.trino.server.mv.advisor;

import com.google.inject.Inject;
import com.google.inject.Provider;
import io.airlift.units.DataSize;
import io.trino.Session;
import io.trino.client.direct.DirectTrinoClient;
import io.trino.dispatcher.DispatchManager;
import io.trino.dispatcher.DispatchQuery;
import io.trino.execution.ExecutionFailureInfo;
import io.trino.execution.QueryInfo;
import io.trino.execution.QueryState;
import io.trino.metadata.SessionPropertyManager;
import io.trino.server.BasicQueryInfo;
import io.trino.server.SessionContext;
import io.trino.server.mv.report.ResultPages;
import io.trino.server.mv.workload.Watcher;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.spi.type.Type;
import jakarta.annotation.PreDestroy;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

import static io.airlift.concurrent.MoreFutures.tryGetFutureValue;
import static io.airlift.concurrent.Threads.daemonThreadsNamed;
import static io.airlift.units.DataSize.Unit.MEGABYTE;
import static io.trino.spi.StandardErrorCode.EXCEEDED_LOCAL_MEMORY_LIMIT;
import static io.trino.spi.StandardErrorCode.GENERIC_INSUFFICIENT_RESOURCES;
import static java.util.concurrent.Executors.newCachedThreadPool;
import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * Runs the advisor's queries as the user who asks, with no change to their rights or limits.
 */
public final class OwnQueries
{
    private static final String SOURCE = Watcher.OWN_SOURCE + " advisor";
    // The query that asks for advice may hold the last place in its resource group
    private static final Duration MAX_QUEUED_TIME = Duration.ofSeconds(30);
    // No memory pool counts a result
    private static final DataSize MAX_RESULT_SIZE = DataSize.of(256, MEGABYTE);

    private final SessionPropertyManager sessionProperties;
    // These need the system tables, which need this
    private final Provider<DispatchManager> dispatchManager;
    private final Provider<DirectTrinoClient> client;
    private final ExecutorService executor = newCachedThreadPool(daemonThreadsNamed("iceberg-mv-advisor-%s"));

    public record Result(List<Type> types, List<Page> pages) {}

    /**
     * No further query would run either.
     */
    static final class AbortedException
            extends TrinoException
    {
        AbortedException(String message)
        {
            super(GENERIC_INSUFFICIENT_RESOURCES, message);
        }
    }

    @Inject
    public OwnQueries(SessionPropertyManager sessionProperties, Provider<DispatchManager> dispatchManager, Provider<DirectTrinoClient> client)
    {
        this.sessionProperties = sessionProperties;
        this.dispatchManager = dispatchManager;
        this.client = client;
    }

    @PreDestroy
    public void stop()
    {
        executor.shutdownNow();
    }

    /**
     * These measure the tables, so no view should answer them or be counted as considered.
     */
    public static boolean ran(Session session)
    {
        return session.getSource().filter(SOURCE::equals).isPresent();
    }

    /**
     * Whether the session belongs to a query that has failed or was cancelled.
     */
    boolean hasEnded(Session session)
    {
        DispatchManager queries = dispatchManager.get();
        return queries.isQueryRegistered(session.getQueryId()) && queries.getQueryInfo(session.getQueryId()).getState().isDone();
    }

    <T> Future<T> inBackground(Callable<T> work)
    {
        return executor.submit(work);
    }

    /**
     * @param sql has a LIMIT, or few rows
     */
    public Result run(Session caller, String sql)
    {
        List<Page> pages = new ArrayList<>();
        AtomicLong bytes = new AtomicLong();
        ResultPages.Columns columns = stream(caller, sql, (_, page) -> {
            if (bytes.addAndGet(page.getSizeInBytes()) > MAX_RESULT_SIZE.toBytes()) {
                throw new TrinoException(EXCEEDED_LOCAL_MEMORY_LIMIT, "The query returns more than %s of rows".formatted(MAX_RESULT_SIZE));
            }
            pages.add(page);
        });
        return new Result(columns.types(), pages);
    }

    ResultPages.Columns stream(Session caller, String sql, ResultPages.Reader reader)
    {
        String token = UUID.randomUUID().toString();
        SessionContext context = SessionContext.fromSession(Session.builder(sessionProperties)
                .setQueryId(caller.getQueryId())
                .setIdentity(caller.getIdentity())
                .setOriginalIdentity(caller.getOriginalIdentity())
                .setCatalog(caller.getCatalog())
                .setSchema(caller.getSchema())
                .setTimeZoneKey(caller.getTimeZoneKey())
                .setLocale(caller.getLocale())
                .setClientTags(caller.getClientTags())
                .setSource(SOURCE)
                .setTraceToken(Optional.of(token))
                .build());
        ResultPages result = new ResultPages(reader);
        Future<DispatchQuery> running = executor.submit(() -> client.get().execute(context, sql, result));
        Instant start = Instant.now();
        Optional<DispatchQuery> ended = Optional.empty();
        try (result) {
            while (ended.isEmpty()) {
                if (hasEnded(caller)) {
                    throw new AbortedException("The query that asked for advice has ended");
                }
                if (Instant.now().isAfter(start.plus(MAX_QUEUED_TIME)) && find(token).anyMatch(query -> query.getState() == QueryState.QUEUED)) {
                    throw new AbortedException("Advice needs a query of its own, which its resource group kept queued for %s seconds"
                            .formatted(MAX_QUEUED_TIME.toSeconds()));
                }
                ended = tryGetFutureValue(running, 1, SECONDS);
            }
            QueryInfo query = ended.get().getFullQueryInfo();
            if (query.getState() != QueryState.FINISHED) {
                ExecutionFailureInfo failure = query.getFailureInfo();
                throw new TrinoException(query::getErrorCode, "Query %s failed: %s".formatted(query.getQueryId(), failure.message()));
            }
            return result.columns();
        }
        finally {
            if (ended.isEmpty()) {
                find(token).forEach(query -> dispatchManager.get().cancelQuery(query.getQueryId()));
            }
        }
    }

    private Stream<BasicQueryInfo> find(String token)
    {
        return dispatchManager.get().getQueries().stream().filter(query -> query.getSession().getTraceToken().equals(Optional.of(token)));
    }
}
