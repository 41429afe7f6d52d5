package io.trino.server.mv.advisor;

import io.trino.Session;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.security.Identity;

import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;

/**
 * @param reader the session of a user who asks about the queries that they may see. If it is empty, everyone's count
 * @param maxBytes if it is empty, a share of the tables' bytes
 * @param ignoredViews are taken not to exist
 */
public record AdviceRequest(Identity identity, Optional<Session> reader, OptionalLong maxBytes, Predicate<CatalogSchemaTableName> ignoredViews)
{
    public static AdviceRequest forOwner(Identity owner, long maxBytes, Predicate<CatalogSchemaTableName> ignoredViews)
    {
        return new AdviceRequest(owner, Optional.empty(), OptionalLong.of(maxBytes), ignoredViews);
    }

    static AdviceRequest forReader(Session reader)
    {
        return new AdviceRequest(reader.getIdentity(), Optional.of(reader), OptionalLong.empty(), _ -> false);
    }
}
