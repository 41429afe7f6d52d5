package io.trino.plugin.icebergmv.trino;

import io.airlift.configuration.Config;
import io.airlift.configuration.ConfigDescription;

import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Locale.ENGLISH;

public final class FunctionsConfig
{
    private Set<String> pureFunctions = Set.of();

    public Set<String> getPureFunctions()
    {
        return pureFunctions;
    }

    @Config("mv.pure-functions")
    @ConfigDescription("Functions of other plugins whose result depends on their arguments alone: name, or catalog.schema.name")
    public FunctionsConfig setPureFunctions(Set<String> pureFunctions)
    {
        this.pureFunctions = pureFunctions.stream().map(name -> name.toLowerCase(ENGLISH)).collect(toImmutableSet());
        return this;
    }
}
