package io.trino.plugin.icebergmv.schedule;

import io.airlift.configuration.Config;
import io.airlift.configuration.ConfigDescription;

import java.util.Optional;
import java.util.regex.Pattern;

import static java.util.regex.Pattern.CASE_INSENSITIVE;
import static java.util.regex.Pattern.UNICODE_CASE;

public final class MetricsConfig
{
    private Optional<Pattern> namedViews = Optional.empty();

    public Optional<Pattern> getNamedViews()
    {
        return namedViews;
    }

    @Config("mv.metrics.views")
    @ConfigDescription("A regular expression for schema.view. The views that match get metrics under their own names")
    public MetricsConfig setNamedViews(String namedViews)
    {
        this.namedViews = Optional.ofNullable(namedViews).map(pattern -> Pattern.compile(pattern, CASE_INSENSITIVE | UNICODE_CASE));
        return this;
    }
}
