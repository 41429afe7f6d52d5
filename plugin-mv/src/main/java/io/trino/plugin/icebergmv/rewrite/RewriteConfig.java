package io.trino.plugin.icebergmv.rewrite;

import io.airlift.configuration.Config;
import io.airlift.configuration.ConfigDescription;

import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Locale.ENGLISH;

public final class RewriteConfig
{
    private Set<String> schemas = Set.of();

    public Set<String> getSchemas()
    {
        return schemas;
    }

    @Config("mv.rewrite.schemas")
    @ConfigDescription("Only views in these schemas answer queries on base tables. All schemas if empty")
    public RewriteConfig setSchemas(Set<String> schemas)
    {
        this.schemas = schemas.stream().map(schema -> schema.toLowerCase(ENGLISH)).collect(toImmutableSet());
        return this;
    }
}
