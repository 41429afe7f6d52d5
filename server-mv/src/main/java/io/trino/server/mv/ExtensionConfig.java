package io.trino.server.mv;

import io.airlift.configuration.Config;
import io.airlift.configuration.ConfigDescription;
import io.airlift.units.Duration;

import static java.util.concurrent.TimeUnit.SECONDS;

public final class ExtensionConfig
{
    private Duration timeLimit = new Duration(5, SECONDS);

    public Duration getTimeLimit()
    {
        return timeLimit;
    }

    @Config("mv.rewrite.time-limit")
    @ConfigDescription("How long to look for views for one query before running it on the base tables")
    public ExtensionConfig setTimeLimit(Duration timeLimit)
    {
        this.timeLimit = timeLimit;
        return this;
    }
}
