package io.trino.server.mv.workload;

import io.airlift.configuration.Config;
import io.airlift.configuration.ConfigDescription;

public final class WorkloadConfig
{
    private boolean enabled = true;

    public boolean isEnabled()
    {
        return enabled;
    }

    @Config("mv.workload.enabled")
    @ConfigDescription("Record the shapes of queries, from which views are advised")
    public WorkloadConfig setEnabled(boolean enabled)
    {
        this.enabled = enabled;
        return this;
    }
}
