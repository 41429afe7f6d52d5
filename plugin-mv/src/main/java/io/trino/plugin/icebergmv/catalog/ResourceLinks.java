package io.trino.plugin.icebergmv.catalog;

import io.trino.spi.TrinoException;
import io.trino.spi.connector.SchemaTableName;

import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;

/**
 * Names that lead to an entry kept elsewhere, as Glue's links to tables and to databases do. The files and the schedule are the target's.
 * Load a table or list its schema before asking about it.
 */
public interface ResourceLinks
{
    ResourceLinks NONE = new ResourceLinks() {};

    /**
     * Whether the name is a link, or is in a schema that is one.
     */
    default boolean isLinked(SchemaTableName name)
    {
        return false;
    }

    /**
     * Whether the name itself is a link. It costs an ordinary table no call.
     */
    default boolean isTableLink(SchemaTableName name)
    {
        return false;
    }

    /**
     * Always asks the catalog.
     */
    default boolean isSchemaLink(String schema)
    {
        return false;
    }

    /**
     * Deletes the link alone.
     *
     * @return false if the name is no link
     */
    default boolean dropTableLink(SchemaTableName name)
    {
        return false;
    }

    default void dropTableLinks(String schema) {}

    default void checkNotLinked(SchemaTableName name)
    {
        if (isLinked(name)) {
            throw refusal(name);
        }
    }

    static TrinoException refusal(SchemaTableName name)
    {
        return new TrinoException(
                NOT_SUPPORTED,
                "%s is reached through a Glue resource link. Run this statement on the link's target, in the catalog that holds it".formatted(name));
    }
}
