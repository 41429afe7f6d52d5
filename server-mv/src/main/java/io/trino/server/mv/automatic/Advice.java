package io.trino.server.mv.automatic;

import io.trino.server.mv.advisor.Recommendation;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.security.Identity;

import java.util.List;
import java.util.function.Predicate;

/**
 * What automatic mode asks of the advisor.
 */
public interface Advice
{
    /**
     * @param ignored the views that are taken not to exist
     */
    List<Recommendation> forOwner(Identity owner, long maxBytes, Predicate<CatalogSchemaTableName> ignored);
}
