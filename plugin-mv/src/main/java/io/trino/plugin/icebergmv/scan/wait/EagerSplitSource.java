package io.trino.plugin.icebergmv.scan.wait;

import io.trino.spi.connector.ConnectorSplit;
import io.trino.spi.connector.ConnectorSplitSource;
import io.trino.spi.connector.DynamicFilterSnapshot;
import io.trino.spi.metrics.Metrics;
import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Lists splits at once, without waiting for keys or for its turn: Trino asks a stage's scans for their splits one after another.
 */
public final class EagerSplitSource
        implements ConnectorSplitSource
{
    private static final int FIRST_BATCH_SIZE = 100;

    private final ConnectorSplitSource source;
    private volatile @Nullable CompletableFuture<List<ConnectorSplit>> firstBatch;

    public EagerSplitSource(ConnectorSplitSource source)
    {
        this.source = source;
        this.firstBatch = source.getNextBatch(FIRST_BATCH_SIZE, DynamicFilterSnapshot.EMPTY);
    }

    @Override
    public CompletableFuture<List<ConnectorSplit>> getNextBatch(int maxSize, DynamicFilterSnapshot dynamicFilter)
    {
        CompletableFuture<List<ConnectorSplit>> batch = firstBatch;
        firstBatch = null;
        return batch == null ? source.getNextBatch(maxSize, DynamicFilterSnapshot.EMPTY) : batch;
    }

    @Override
    public boolean isFinished()
    {
        return firstBatch == null && source.isFinished();
    }

    @Override
    public Metrics getMetrics()
    {
        return source.getMetrics();
    }

    @Override
    public void close()
    {
        source.close();
    }
}
