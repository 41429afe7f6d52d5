package io.trino.plugin.icebergmv.schedule;

import io.airlift.configuration.Config;
import io.airlift.configuration.ConfigDescription;
import io.airlift.units.Duration;
import io.airlift.units.MinDuration;
import jakarta.validation.constraints.Min;

import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Locale.ENGLISH;
import static java.util.concurrent.TimeUnit.SECONDS;

public final class SchedulerConfig
{
    private boolean enabled = true;
    private int maxConcurrentRefreshes = 4;
    private Duration pollInterval = new Duration(30, SECONDS);
    private Set<String> polledSchemas = Set.of();

    public boolean isEnabled()
    {
        return enabled;
    }

    @Config("mv.scheduler.enabled")
    @ConfigDescription("Whether this cluster runs the schedules of views")
    public SchedulerConfig setEnabled(boolean enabled)
    {
        this.enabled = enabled;
        return this;
    }

    @Min(1)
    public int getMaxConcurrentRefreshes()
    {
        return maxConcurrentRefreshes;
    }

    @Config("mv.scheduler.max-concurrent-refreshes")
    public SchedulerConfig setMaxConcurrentRefreshes(int maxConcurrentRefreshes)
    {
        this.maxConcurrentRefreshes = maxConcurrentRefreshes;
        return this;
    }

    @MinDuration("100ms")
    public Duration getPollInterval()
    {
        return pollInterval;
    }

    @Config("mv.poll-interval")
    @ConfigDescription("How often to list the catalog, to learn of other clusters' views and to measure staleness")
    public SchedulerConfig setPollInterval(Duration pollInterval)
    {
        this.pollInterval = pollInterval;
        return this;
    }

    public Set<String> getPolledSchemas()
    {
        return polledSchemas;
    }

    @Config("mv.poll-schemas")
    @ConfigDescription("Only these schemas are listed in the background. All schemas if empty")
    public SchedulerConfig setPolledSchemas(Set<String> polledSchemas)
    {
        this.polledSchemas = polledSchemas.stream().map(schema -> schema.toLowerCase(ENGLISH)).collect(toImmutableSet());
        return this;
    }
}
