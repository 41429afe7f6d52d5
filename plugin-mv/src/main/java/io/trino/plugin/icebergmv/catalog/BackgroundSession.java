package io.trino.plugin.icebergmv.catalog;

import com.google.inject.Inject;
import io.trino.plugin.base.session.SessionPropertiesProvider;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.security.ConnectorIdentity;
import io.trino.spi.session.PropertyMetadata;
import io.trino.spi.type.TimeZoneKey;

import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static java.util.Locale.ENGLISH;
import static java.util.Objects.requireNonNull;
import static java.util.function.Function.identity;

/**
 * The session of work that no query asked for: the server's own credentials, and every session property at its default.
 */
public final class BackgroundSession
        implements ConnectorSession
{
    private static final String NAME = "iceberg_mv";

    private final Map<String, PropertyMetadata<?>> properties;

    @Inject
    public BackgroundSession(Set<SessionPropertiesProvider> providers)
    {
        this.properties = providers.stream()
                .flatMap(provider -> provider.getSessionProperties().stream())
                .collect(toImmutableMap(PropertyMetadata::getName, identity()));
    }

    @Override
    public String getQueryId()
    {
        return NAME;
    }

    @Override
    public Optional<String> getSource()
    {
        return Optional.of(NAME);
    }

    @Override
    public ConnectorIdentity getIdentity()
    {
        return ConnectorIdentity.ofUser(NAME);
    }

    @Override
    public TimeZoneKey getTimeZoneKey()
    {
        return TimeZoneKey.UTC_KEY;
    }

    @Override
    public Locale getLocale()
    {
        return ENGLISH;
    }

    @Override
    public Optional<String> getTraceToken()
    {
        return Optional.empty();
    }

    @Override
    public Instant getStart()
    {
        return Instant.now();
    }

    @Override
    public <T> T getProperty(String name, Class<T> type)
    {
        return type.cast(requireNonNull(properties.get(name), name).getDefaultValue());
    }
}
