package io.trino.server.mv.advisor;

import io.trino.Session;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.security.Identity;

import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;

/**
 * @param reader the session of a user who asks about the queries that they may see. If it is empty, everyone's count
 * @param maxBytes if it is empty, a share of the tables' bytes
 * @param scope the part of the workload to advise on
 * @param ignoredViews are taken not to exist
 */
public record AdviceRequest(Identity identity, Optional<Session> reader, OptionalLong maxBytes, Scope scope, Predicate<CatalogSchemaTableName> ignoredViews)
{
    public interface Scope
    {
        boolean includes(String catalog, Instant lastSeen);
    }

    public static AdviceRequest forOwner(Identity owner, long maxBytes, Scope scope, Predicate<CatalogSchemaTableName> ignoredViews)
    {
        return new AdviceRequest(owner, Optional.empty(), OptionalLong.of(maxBytes), scope, ignoredViews);
    }

    static AdviceRequest forReader(Session reader)
    {
        return new AdviceRequest(reader.getIdentity(), Optional.of(reader), OptionalLong.empty(), (_, _) -> true, _ -> false);
    }
}
