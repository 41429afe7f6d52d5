package io.trino.plugin.icebergmv.catalog.glue;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.inject.Inject;
import com.google.inject.Provider;
import io.trino.spi.connector.SchemaTableName;
import software.amazon.awssdk.core.SdkRequest;
import software.amazon.awssdk.core.interceptor.Context;
import software.amazon.awssdk.core.interceptor.ExecutionAttributes;
import software.amazon.awssdk.services.glue.model.ConcurrentModificationException;
import software.amazon.awssdk.services.glue.model.Table;
import software.amazon.awssdk.services.glue.model.UpdateTableRequest;

import java.util.Map;
import java.util.Optional;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static io.trino.plugin.iceberg.IcebergUtil.fixBrokenMetadataLocation;
import static org.apache.iceberg.BaseMetastoreTableOperations.METADATA_LOCATION_PROP;
import static org.apache.iceberg.BaseMetastoreTableOperations.PREVIOUS_METADATA_LOCATION_PROP;

/**
 * Makes every Iceberg commit conditional. Trino sends no version with one that it has not reloaded the table for, such as a change of columns,
 * and Glue would let that overwrite a concurrent commit.
 */
public final class GlueCommitGuard
        extends GlueEntryObserver
{
    private static final int MAX_ENTRIES = 10_000;

    // The client that it calls is the one that it intercepts
    private final Provider<GlueTables> glue;
    private final Cache<SchemaTableName, Version> lastSeen = buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(MAX_ENTRIES));

    private record Version(String metadataLocation, String id)
    {
        static Optional<Version> of(Table entry)
        {
            return GlueEntries.metadataLocation(entry)
                    .filter(_ -> entry.versionId() != null)
                    .map(location -> new Version(location, entry.versionId()));
        }

        boolean isAt(String location)
        {
            return fixBrokenMetadataLocation(metadataLocation).equals(location);
        }
    }

    @Inject
    GlueCommitGuard(Provider<GlueTables> glue)
    {
        this.glue = glue;
    }

    @Override
    protected void observe(SchemaTableName name, Optional<Table> entry)
    {
        entry.flatMap(Version::of).ifPresent(version -> lastSeen.put(name, version));
    }

    @Override
    public SdkRequest modifyRequest(Context.ModifyRequest context, ExecutionAttributes attributes)
    {
        if (!(context.request() instanceof UpdateTableRequest update) || update.versionId() != null) {
            return context.request();
        }
        Map<String, String> parameters = update.tableInput().parameters();
        String base = parameters.get(PREVIOUS_METADATA_LOCATION_PROP);
        if (base == null) {
            return update;
        }
        SchemaTableName name = new SchemaTableName(update.databaseName(), update.tableInput().name());
        Optional<Version> version = Optional.ofNullable(lastSeen.getIfPresent(name))
                .filter(seen -> seen.isAt(base))
                .or(() -> glue.get().find(name).flatMap(Version::of));
        // An update of the entry alone keeps both locations
        if (version.isEmpty() || version.get().metadataLocation().equals(parameters.get(METADATA_LOCATION_PROP))) {
            return update;
        }
        if (!version.get().isAt(base)) {
            throw ConcurrentModificationException.builder().message("Another commit to %s came first".formatted(name)).build();
        }
        return update.toBuilder().versionId(version.get().id()).build();
    }
}
