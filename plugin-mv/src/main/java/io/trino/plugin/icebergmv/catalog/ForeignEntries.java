package io.trino.plugin.icebergmv.catalog;

import io.trino.spi.connector.SchemaTableName;
import software.amazon.awssdk.services.glue.model.Table;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.hive.ViewReaderUtil.isTrinoMaterializedView;
import static io.trino.plugin.hive.metastore.glue.GlueConverter.getTableType;

/**
 * The Glue entries of the materialized views that AWS or Trino's own connector made, as last seen.
 * Load the table or list the schema first. A listing does not forget a dropped view, and a load does.
 */
public final class ForeignEntries
        extends GlueEntryObserver
{
    private final Map<SchemaTableName, Table> entries = new ConcurrentHashMap<>();

    public Optional<Table> awsView(SchemaTableName name)
    {
        return Optional.ofNullable(entries.get(name)).filter(ForeignEntries::isAwsView);
    }

    public List<SchemaTableName> names(Optional<String> schema)
    {
        return entries.keySet().stream().filter(name -> schema.map(name.getSchemaName()::equals).orElse(true)).collect(toImmutableList());
    }

    @Override
    protected void observe(SchemaTableName name, Optional<Table> entry)
    {
        entry.filter(found -> isAwsView(found) || isTrinoMaterializedView(getTableType(found), found.parameters()))
                .ifPresentOrElse(found -> entries.put(name, found), () -> entries.remove(name));
    }

    private static boolean isAwsView(Table entry)
    {
        return Boolean.TRUE.equals(entry.isMaterializedView()) && GlueEntries.metadataLocation(entry).isPresent();
    }
}
