package io.trino.plugin.icebergmv.refresh.commit;

import io.airlift.configuration.Config;
import io.airlift.configuration.ConfigDescription;
import io.airlift.units.Duration;

import static java.util.concurrent.TimeUnit.DAYS;

public final class AbandonedFilesConfig
{
    private Duration minAge = new Duration(1, DAYS);

    public Duration getMinAge()
    {
        return minAge;
    }

    @Config("mv.abandoned-files.min-age")
    @ConfigDescription("How old an unreferenced file of a view must be for a refresh to delete it, and how often a refresh looks for such files")
    public AbandonedFilesConfig setMinAge(Duration minAge)
    {
        this.minAge = minAge;
        return this;
    }
}
