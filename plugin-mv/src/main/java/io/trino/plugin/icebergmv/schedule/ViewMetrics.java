package io.trino.plugin.icebergmv.schedule;

import org.weakref.jmx.Managed;

/**
 * One view as of the last listing, for JMX. Conditions are 0 or 1, since Prometheus takes only numbers.
 */
public final class ViewMetrics
{
    private volatile ViewStats.View view;

    ViewMetrics(ViewStats.View view)
    {
        this.view = view;
    }

    void update(ViewStats.View measured)
    {
        view = measured;
    }

    @Managed
    public long getStalenessSeconds()
    {
        return view.staleness().toSeconds();
    }

    @Managed
    public int getStale()
    {
        return view.isStale() ? 1 : 0;
    }

    @Managed
    public int getDamaged()
    {
        return view.isDamaged() ? 1 : 0;
    }

    @Managed
    public int getOverTargetLag()
    {
        return view.isOverTargetLag() ? 1 : 0;
    }

    @Managed
    public int getSuspended()
    {
        return view.schedule().filter(Schedule::isSuspended).isPresent() ? 1 : 0;
    }

    @Managed
    public int getLastRefreshFailed()
    {
        return view.hasFailed() ? 1 : 0;
    }
}
