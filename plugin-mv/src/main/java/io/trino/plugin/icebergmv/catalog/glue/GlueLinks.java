package io.trino.plugin.icebergmv.catalog.glue;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.ResourceLinks;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.SchemaTableName;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.glue.model.AccessDeniedException;
import software.amazon.awssdk.services.glue.model.Database;
import software.amazon.awssdk.services.glue.model.Table;

import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CATALOG_ERROR;

/**
 * Glue follows a resource link when it reads or updates a table, but deletes only the link. So a link looks like its target, and
 * a drop that took it for one would delete the files of an entry that remains.
 */
public final class GlueLinks
        implements ResourceLinks
{
    private final GlueTables glue;
    private final Seen seen;

    @Inject
    GlueLinks(GlueTables glue, Seen seen)
    {
        this.glue = glue;
        this.seen = seen;
    }

    @Override
    public boolean isLinked(SchemaTableName name)
    {
        return seen.redirected.contains(name) || seen.schema(name.getSchemaName()).map(Schema::isLink).orElseGet(() -> askOnce(name.getSchemaName()));
    }

    @Override
    public boolean isTableLink(SchemaTableName name)
    {
        return seen.redirected.contains(name) && !isSchemaLink(name.getSchemaName());
    }

    @Override
    public boolean isSchemaLink(String schema)
    {
        return glue.findDatabase(schema).filter(database -> Schema.of(schema, database).isLink()).isPresent();
    }

    @Override
    public boolean dropTableLink(SchemaTableName name)
    {
        if (!isTableLink(name)) {
            return false;
        }
        try {
            glue.delete(name);
            return true;
        }
        catch (SdkException e) {
            throw new TrinoException(ICEBERG_CATALOG_ERROR, "Cannot delete the resource link %s in Glue: %s".formatted(name, e.getMessage()), e);
        }
    }

    @Override
    public void dropTableLinks(String schema)
    {
        glue.list(schema).forEach(entry -> dropTableLink(new SchemaTableName(schema, entry.name())));
    }

    // A survey reads a schema's views in parallel
    private synchronized boolean askOnce(String schema)
    {
        try {
            return seen.schema(schema).map(Schema::isLink).orElseGet(() -> isSchemaLink(schema));
        }
        catch (TrinoException e) {
            if (!(e.getCause() instanceof AccessDeniedException)) {
                throw e;
            }
            // A role that only reads can lack the action, and the right to use a link includes the right to describe it
            return false;
        }
    }

    /**
     * What Glue's replies have shown. A table in a linked database can carry the very names that were asked for, so only the database tells.
     */
    public static final class Seen
            extends GlueEntryObserver
    {
        private final Set<SchemaTableName> redirected = ConcurrentHashMap.newKeySet();
        private final Map<String, Schema> schemas = new ConcurrentHashMap<>();

        @Inject
        Seen() {}

        @Override
        protected void observe(SchemaTableName name, Optional<Table> entry)
        {
            if (entry.filter(found -> isRedirected(name, found)).isPresent()) {
                redirected.add(name);
            }
            else {
                redirected.remove(name);
            }
            // A link to another account may have taken the database's name since it was seen
            entry.ifPresent(found -> schema(name.getSchemaName())
                    .filter(known -> !known.isLink() && !Objects.equals(known.catalogId().orElse(null), found.catalogId()))
                    .ifPresent(known -> schemas.remove(name.getSchemaName(), known)));
        }

        @Override
        protected void observeDatabase(String name, Database database)
        {
            schemas.put(name, Schema.of(name, database));
        }

        private Optional<Schema> schema(String name)
        {
            return Optional.ofNullable(schemas.get(name));
        }

        private static boolean isRedirected(SchemaTableName name, Table entry)
        {
            return entry.targetTable() != null
                    || !name.getTableName().equalsIgnoreCase(entry.name())
                    || (entry.databaseName() != null && !name.getSchemaName().equalsIgnoreCase(entry.databaseName()));
        }
    }

    private record Schema(Optional<String> catalogId, boolean isLink)
    {
        static Schema of(String name, Database database)
        {
            return new Schema(Optional.ofNullable(database.catalogId()), database.targetDatabase() != null || !name.equalsIgnoreCase(database.name()));
        }
    }
}
