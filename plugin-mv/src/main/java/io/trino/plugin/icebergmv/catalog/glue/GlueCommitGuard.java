package io.trino.plugin.icebergmv.catalog.glue;

import com.google.inject.Inject;
import com.google.inject.Provider;
import io.trino.spi.connector.SchemaTableName;
import software.amazon.awssdk.core.SdkRequest;
import software.amazon.awssdk.core.interceptor.Context;
import software.amazon.awssdk.core.interceptor.ExecutionAttributes;
import software.amazon.awssdk.core.interceptor.ExecutionInterceptor;
import software.amazon.awssdk.services.glue.model.ConcurrentModificationException;
import software.amazon.awssdk.services.glue.model.Table;
import software.amazon.awssdk.services.glue.model.UpdateTableRequest;

import java.util.Optional;

import static io.trino.plugin.iceberg.IcebergUtil.fixBrokenMetadataLocation;
import static org.apache.iceberg.BaseMetastoreTableOperations.METADATA_LOCATION_PROP;
import static org.apache.iceberg.BaseMetastoreTableOperations.PREVIOUS_METADATA_LOCATION_PROP;

/**
 * Makes every Iceberg commit conditional. Trino sends no version with one that it has not reloaded the table for, such as a change of columns,
 * and Glue would let that overwrite a concurrent commit.
 */
public final class GlueCommitGuard
        implements ExecutionInterceptor
{
    // The client that it calls is the one that it intercepts
    private final Provider<GlueTables> glue;

    @Inject
    GlueCommitGuard(Provider<GlueTables> glue)
    {
        this.glue = glue;
    }

    @Override
    public SdkRequest modifyRequest(Context.ModifyRequest context, ExecutionAttributes attributes)
    {
        if (!(context.request() instanceof UpdateTableRequest update) || update.versionId() != null) {
            return context.request();
        }
        String base = update.tableInput().parameters().get(PREVIOUS_METADATA_LOCATION_PROP);
        SchemaTableName name = new SchemaTableName(update.databaseName(), update.tableInput().name());
        Optional<Table> entry = base == null ? Optional.empty() : glue.get().find(name);
        Optional<String> present = entry.flatMap(GlueEntries::metadataLocation);
        // An update of the entry alone keeps both locations
        if (present.isEmpty() || present.get().equals(update.tableInput().parameters().get(METADATA_LOCATION_PROP))) {
            return update;
        }
        if (!fixBrokenMetadataLocation(present.get()).equals(base)) {
            throw ConcurrentModificationException.builder().message("Another commit to %s came first".formatted(name)).build();
        }
        return update.toBuilder().versionId(entry.orElseThrow().versionId()).build();
    }
}
