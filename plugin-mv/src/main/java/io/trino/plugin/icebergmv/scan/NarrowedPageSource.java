package io.trino.plugin.icebergmv.scan;

import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.metrics.Metrics;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/**
 * Some of another source's rows. Pages are lazy, so one that is left out whole is never decoded.
 */
public abstract class NarrowedPageSource
        implements ConnectorPageSource
{
    // Returning to the engine costs more than leaving a small page out, but lets it share the thread
    private static final int MAX_PAGES_PER_CALL = 64;

    private final ConnectorPageSource source;

    public NarrowedPageSource(ConnectorPageSource source)
    {
        this.source = source;
    }

    /**
     * Selects the wanted rows of a page that has some rows.
     *
     * @return whether any is wanted
     */
    protected abstract boolean narrow(SourcePage page);

    @Override
    public final @Nullable SourcePage getNextSourcePage()
    {
        for (int attempt = 0; attempt < MAX_PAGES_PER_CALL && !isFinished(); attempt++) {
            SourcePage page = source.getNextSourcePage();
            if (page == null || (page.getPositionCount() > 0 && narrow(page))) {
                return page;
            }
        }
        return null;
    }

    @Override
    public boolean isFinished()
    {
        return source.isFinished();
    }

    @Override
    public CompletableFuture<?> isBlocked()
    {
        return source.isBlocked();
    }

    @Override
    public long getCompletedBytes()
    {
        return source.getCompletedBytes();
    }

    @Override
    public long getReadTimeNanos()
    {
        return source.getReadTimeNanos();
    }

    @Override
    public Metrics getMetrics()
    {
        return source.getMetrics();
    }

    @Override
    public void close()
            throws IOException
    {
        source.close();
    }
}
