package io.trino.plugin.icebergmv.scan;

import com.google.common.collect.Comparators;
import io.airlift.units.DataSize;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.security.ConnectorIdentity;
import io.trino.spi.type.TimeZoneKey;

import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * A session in which some of the catalog's properties are no higher than a limit.
 */
public record CappedSession(ConnectorSession session, Map<String, Object> limits)
        implements ConnectorSession
{
    @Override
    public <T> T getProperty(String name, Class<T> type)
    {
        T value = session.getProperty(name, type);
        return switch (limits.get(name)) {
            case Integer limit -> type.cast(Math.min(limit, (Integer) value));
            case DataSize limit -> type.cast(Comparators.min(limit, (DataSize) value));
            case Boolean limit -> type.cast(limit && (Boolean) value);
            case null, default -> value;
        };
    }

    @Override
    public String getQueryId()
    {
        return session.getQueryId();
    }

    @Override
    public Optional<String> getSource()
    {
        return session.getSource();
    }

    @Override
    public ConnectorIdentity getIdentity()
    {
        return session.getIdentity();
    }

    @Override
    public TimeZoneKey getTimeZoneKey()
    {
        return session.getTimeZoneKey();
    }

    @Override
    public Locale getLocale()
    {
        return session.getLocale();
    }

    @Override
    public Optional<String> getTraceToken()
    {
        return session.getTraceToken();
    }

    @Override
    public Instant getStart()
    {
        return session.getStart();
    }
}
