package io.trino.plugin.icebergmv.refresh;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import io.airlift.stats.TimeStat;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import org.weakref.jmx.Managed;
import org.weakref.jmx.Nested;

import java.util.concurrent.atomic.AtomicLong;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * This coordinator's refreshes since it started, for JMX.
 */
public final class RefreshStats
{
    private final Multiset<Technique> succeeded = ConcurrentHashMultiset.create();
    private final AtomicLong failed = new AtomicLong();
    private final AtomicLong failedCleanUps = new AtomicLong();
    private final TimeStat fullTime = new TimeStat(MILLISECONDS);
    private final TimeStat incrementalTime = new TimeStat(MILLISECONDS);

    public void succeeded(RefreshRecord refresh)
    {
        Technique technique = refresh.technique().orElseThrow();
        succeeded.add(technique);
        if (technique != Technique.NO_OP) {
            TimeStat time = technique == Technique.FULL_RECOMPUTE ? fullTime : incrementalTime;
            time.add(Math.max(0, refresh.elapsed().orElseThrow().toMillis()), MILLISECONDS);
        }
    }

    public void failed()
    {
        failed.incrementAndGet();
    }

    public void cleanUpFailed()
    {
        failedCleanUps.incrementAndGet();
    }

    @Managed
    public long getSucceeded()
    {
        return succeeded.size();
    }

    @Managed
    public long getFailed()
    {
        return failed.get();
    }

    @Managed
    public long getFailedCleanUps()
    {
        return failedCleanUps.get();
    }

    @Managed
    public long getNoOp()
    {
        return succeeded.count(Technique.NO_OP);
    }

    @Managed
    public long getFullRecompute()
    {
        return succeeded.count(Technique.FULL_RECOMPUTE);
    }

    @Managed
    public long getAppendOnly()
    {
        return succeeded.count(Technique.APPEND_ONLY);
    }

    @Managed
    public long getRowBased()
    {
        return succeeded.count(Technique.ROW_BASED);
    }

    @Managed
    public long getGroupAggregate()
    {
        return succeeded.count(Technique.GROUP_AGGREGATE);
    }

    @Managed
    public long getGenericAggregate()
    {
        return succeeded.count(Technique.GENERIC_AGGREGATE);
    }

    @Managed
    public long getWindowFunction()
    {
        return succeeded.count(Technique.WINDOW_FUNCTION);
    }

    @Managed
    public long getPartitionOverwrite()
    {
        return succeeded.count(Technique.PARTITION_OVERWRITE);
    }

    @Managed
    @Nested
    public TimeStat getFullTime()
    {
        return fullTime;
    }

    @Managed
    @Nested
    public TimeStat getIncrementalTime()
    {
        return incrementalTime;
    }
}
