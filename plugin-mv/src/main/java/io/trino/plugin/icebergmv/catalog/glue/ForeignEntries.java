package io.trino.plugin.icebergmv.catalog.glue;

import io.trino.spi.connector.SchemaTableName;
import software.amazon.awssdk.awscore.AwsExecutionAttribute;
import software.amazon.awssdk.core.interceptor.Context;
import software.amazon.awssdk.core.interceptor.ExecutionAttributes;
import software.amazon.awssdk.regions.PartitionMetadata;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.glue.model.StorageDescriptor;
import software.amazon.awssdk.services.glue.model.Table;

import java.util.List;
import java.util.Map;
import java.util.Map.Entry;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableMap.toImmutableMap;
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
    private volatile Optional<Region> region = Optional.empty();

    public Optional<Table> awsView(SchemaTableName name)
    {
        return Optional.ofNullable(entries.get(name)).filter(ForeignEntries::isAwsView);
    }

    public List<SchemaTableName> names(Optional<String> schema)
    {
        return entries.keySet().stream().filter(name -> schema.map(name.getSchemaName()::equals).orElse(true)).collect(toImmutableList());
    }

    public Map<SchemaTableName, String> awsViewLocations()
    {
        return entries.entrySet().stream()
                .filter(entry -> isAwsView(entry.getValue()))
                .collect(toImmutableMap(Entry::getKey, entry -> location(entry.getValue())));
    }

    /**
     * Whether an ARN with these parts is of the Glue service that the entries came from.
     */
    public boolean isOwnRegion(String partition, String regionId)
    {
        return region.filter(own -> own.id().equals(regionId) && PartitionMetadata.of(own).id().equals(partition)).isPresent();
    }

    // The client may have its region from the environment, and not from the catalog's properties
    @Override
    public void beforeExecution(Context.BeforeExecution context, ExecutionAttributes attributes)
    {
        region = attributes.getOptionalAttribute(AwsExecutionAttribute.AWS_REGION);
    }

    @Override
    protected void observe(SchemaTableName name, Optional<Table> entry)
    {
        entry.filter(found -> isAwsView(found) || isTrinoMaterializedView(getTableType(found), found.parameters()))
                .ifPresentOrElse(found -> entries.put(name, found), () -> entries.remove(name));
    }

    private static String location(Table entry)
    {
        return Optional.ofNullable(entry.storageDescriptor())
                .map(StorageDescriptor::location)
                .filter(location -> !location.isEmpty())
                .orElseGet(() -> GlueEntries.metadataLocation(entry).orElseThrow().replaceFirst("/metadata/[^/]*$", ""));
    }

    private static boolean isAwsView(Table entry)
    {
        return Boolean.TRUE.equals(entry.isMaterializedView()) && GlueEntries.metadataLocation(entry).isPresent();
    }
}
