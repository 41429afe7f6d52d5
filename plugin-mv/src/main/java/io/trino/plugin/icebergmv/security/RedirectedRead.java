package io.trino.plugin.icebergmv.security;

import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.trino.Caller;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorMaterializedViewDefinition;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableVersion;
import io.trino.spi.connector.SchemaTableName;

import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;
import static java.util.Locale.ENGLISH;

/**
 * A read of a view that another catalog, such as one of Trino's Hive connector, took for a table and sent here.
 * The engine then treats it as a table, so it is allowed only where that gives what naming the view would give.
 */
public record RedirectedRead(ConnectorSession session, ViewCatalog catalog, SchemaTableName name, Optional<ConnectorTableVersion> version)
{
    /**
     * @param isFreshEnough whether the engine would read the stored rows, if the query named the view
     */
    public void check(ConnectorMaterializedViewDefinition view, BooleanSupplier isFreshEnough)
    {
        if (Caller.isInspection()) {
            throw refusal("by another materialized view");
        }
        if (version.isPresent()) {
            throw refusal("at a version");
        }
        // As a table it has hidden columns, and "$partition" would get round a mask
        Set<String> columns = view.getColumns().stream().map(column -> column.getName().toLowerCase(ENGLISH)).collect(toImmutableSet());
        if (!catalog.mayRead(session, catalog.qualified(name), columns)) {
            throw refusal("without the right to all of it, with no row filter or mask");
        }
        if (!isFreshEnough.getAsBoolean()) {
            throw refusal("while it is stale");
        }
    }

    private TrinoException refusal(String condition)
    {
        return new TrinoException(
                NOT_SUPPORTED,
                "Materialized view %s cannot be read through another catalog %s. Name it as %s".formatted(name, condition, catalog.qualified(name)));
    }
}
