package io.trino.plugin.icebergmv.scan.wait;

import com.google.common.base.Stopwatch;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergSplit;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.ConnectorPageSourceProvider;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplit;
import io.trino.spi.connector.ConnectorTableCredentials;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.DynamicFilter;
import io.trino.spi.connector.EmptyPageSource;
import io.trino.spi.connector.MemoryContext;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.metrics.Metrics;
import io.trino.spi.predicate.TupleDomain;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

import static com.google.common.base.Suppliers.memoize;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.RealType.REAL;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Opens the splits of one scan once its keys are known, if it is {@link KeyWaits marked}, and leaves out the files that have none of them.
 */
public final class WaitingPageSources
        implements ConnectorPageSourceProvider
{
    private static final Duration MAX_WAIT = Duration.ofMinutes(1);
    // The keys of a join that ends early never come, and the driver must wake to see that its rows are not wanted
    private static final long WAKE_MILLIS = 50;

    private final ConnectorPageSourceProvider delegate;
    private final Supplier<Stopwatch> sinceFirstSplit = memoize(Stopwatch::createStarted);

    public WaitingPageSources(ConnectorPageSourceProvider delegate)
    {
        this.delegate = delegate;
    }

    @Override
    public ConnectorPageSource createPageSource(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorSplit split,
            ConnectorTableHandle table,
            Optional<ConnectorTableCredentials> credentials,
            List<ColumnHandle> columns,
            DynamicFilter dynamicFilter,
            MemoryContext memoryContext)
    {
        Supplier<ConnectorPageSource> open = () ->
                delegate.createPageSource(transaction, session, split, table, credentials, columns, dynamicFilter, memoryContext);
        if (!KeyWaits.isMarked(table)) {
            return open.get();
        }
        return new WaitingSource(dynamicFilter, () -> mayHave(split, dynamicFilter.getCurrentPredicate()) ? open.get() : new EmptyPageSource());
    }

    @Override
    public long getMemoryUsage()
    {
        return delegate.getMemoryUsage();
    }

    private static boolean mayHave(ConnectorSplit split, TupleDomain<ColumnHandle> keys)
    {
        if (!(split instanceof IcebergSplit file)) {
            return !keys.isNone();
        }
        // Bounds tell -0.0 from 0.0, and leave NaN out
        return keys.transformKeys(IcebergColumnHandle.class::cast)
                .filter((column, _) -> !column.getType().equals(DOUBLE) && !column.getType().equals(REAL))
                .overlaps(file.fileStatisticsDomain());
    }

    private final class WaitingSource
            implements ConnectorPageSource
    {
        private final DynamicFilter keys;
        private final Supplier<ConnectorPageSource> open;
        private @Nullable ConnectorPageSource source;

        WaitingSource(DynamicFilter keys, Supplier<ConnectorPageSource> open)
        {
            this.keys = keys;
            this.open = open;
        }

        @Override
        public CompletableFuture<?> isBlocked()
        {
            if (source != null) {
                return source.isBlocked();
            }
            // The future is taken first, so that keys that come meanwhile complete it
            CompletableFuture<?> moreKeys = keys.isBlocked();
            return mustWait() ? moreKeys.thenApply(_ -> true).completeOnTimeout(false, WAKE_MILLIS, MILLISECONDS) : NOT_BLOCKED;
        }

        @Override
        public @Nullable SourcePage getNextSourcePage()
        {
            if (source == null) {
                if (mustWait()) {
                    return null;
                }
                try (var _ = new ThreadContextClassLoader(getClass().getClassLoader())) {
                    source = open.get();
                }
            }
            return source.isFinished() ? null : source.getNextSourcePage();
        }

        private boolean mustWait()
        {
            return keys.isAwaitable() && !keys.getCurrentPredicate().isNone() && sinceFirstSplit.get().elapsed().compareTo(MAX_WAIT) < 0;
        }

        @Override
        public boolean isFinished()
        {
            return source != null && source.isFinished();
        }

        @Override
        public long getCompletedBytes()
        {
            return source == null ? 0 : source.getCompletedBytes();
        }

        @Override
        public OptionalLong getCompletedPositions()
        {
            return source == null ? OptionalLong.empty() : source.getCompletedPositions();
        }

        @Override
        public long getReadTimeNanos()
        {
            return source == null ? 0 : source.getReadTimeNanos();
        }

        @Override
        public Metrics getMetrics()
        {
            return source == null ? Metrics.EMPTY : source.getMetrics();
        }

        @Override
        public void close()
                throws IOException
        {
            if (source != null) {
                source.close();
            }
        }
    }
}
