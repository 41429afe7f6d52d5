package io.trino.server.mv.advisor;

import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.SourcePage;
import org.jspecify.annotations.Nullable;

import java.util.Optional;
import java.util.concurrent.Future;

import static io.airlift.concurrent.MoreFutures.tryGetFutureValue;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Rows that another thread is still working out. Trino does not ask a system table whether it is blocked, so this waits briefly and gives no page.
 */
final class AwaitedPageSource
        implements ConnectorPageSource
{
    private static final int WAIT_MILLIS = 50;

    private final Future<ConnectorPageSource> future;
    private Optional<ConnectorPageSource> rows = Optional.empty();

    AwaitedPageSource(Future<ConnectorPageSource> future)
    {
        this.future = future;
    }

    @Override
    public long getCompletedBytes()
    {
        return 0;
    }

    @Override
    public long getReadTimeNanos()
    {
        return 0;
    }

    @Override
    public boolean isFinished()
    {
        return rows.filter(ConnectorPageSource::isFinished).isPresent();
    }

    @Override
    public @Nullable SourcePage getNextSourcePage()
    {
        rows = tryGetFutureValue(future, WAIT_MILLIS, MILLISECONDS);
        return rows.map(ConnectorPageSource::getNextSourcePage).orElse(null);
    }

    // The rows are in memory, and the work on them stops when it sees that the query has ended
    @Override
    public void close() {}
}
