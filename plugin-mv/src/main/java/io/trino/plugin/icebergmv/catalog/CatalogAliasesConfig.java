package io.trino.plugin.icebergmv.catalog;

import io.airlift.configuration.Config;
import io.airlift.configuration.ConfigDescription;

import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Locale.ENGLISH;

public class CatalogAliasesConfig
{
    private Set<String> aliases = Set.of();

    public Set<String> getAliases()
    {
        return aliases;
    }

    @Config("mv.catalog-aliases")
    @ConfigDescription("Other Iceberg catalogs of this server that hold the same tables, so that views can track sources named through them")
    public CatalogAliasesConfig setAliases(Set<String> aliases)
    {
        this.aliases = aliases.stream().map(alias -> alias.toLowerCase(ENGLISH)).collect(toImmutableSet());
        return this;
    }
}
