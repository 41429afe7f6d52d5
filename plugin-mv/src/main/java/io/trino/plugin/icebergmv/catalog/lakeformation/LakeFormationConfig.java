package io.trino.plugin.icebergmv.catalog.lakeformation;

import io.airlift.configuration.Config;
import io.airlift.configuration.ConfigDescription;
import org.jspecify.annotations.Nullable;

import java.net.URI;
import java.util.Optional;

public class LakeFormationConfig
{
    private boolean enabled;
    private Optional<URI> endpoint = Optional.empty();

    public boolean isEnabled()
    {
        return enabled;
    }

    @Config("mv.lake-formation.enabled")
    @ConfigDescription("Read and write the tables that are registered with Lake Formation with the credentials that it vends")
    public LakeFormationConfig setEnabled(boolean enabled)
    {
        this.enabled = enabled;
        return this;
    }

    public Optional<URI> getEndpoint()
    {
        return endpoint;
    }

    @Config("mv.lake-formation.endpoint-url")
    @ConfigDescription("Lake Formation's endpoint, if not the public one of Glue's region")
    public LakeFormationConfig setEndpoint(@Nullable URI endpoint)
    {
        this.endpoint = Optional.ofNullable(endpoint);
        return this;
    }
}
