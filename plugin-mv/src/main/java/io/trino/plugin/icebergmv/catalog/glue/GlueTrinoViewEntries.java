package io.trino.plugin.icebergmv.catalog.glue;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.ResourceLinks;
import io.trino.plugin.icebergmv.catalog.TrinoViewEntries;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.MaterializedViewNotFoundException;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.TypeManager;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.glue.model.ConcurrentModificationException;
import software.amazon.awssdk.services.glue.model.Table;

import java.util.Map;
import java.util.Optional;

import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_COMMIT_ERROR;

public final class GlueTrinoViewEntries
        implements TrinoViewEntries
{
    private final GlueTables glue;
    private final ResourceLinks links;
    private final TypeManager typeManager;

    @Inject
    public GlueTrinoViewEntries(GlueTables glue, ResourceLinks links, TypeManager typeManager)
    {
        this.glue = glue;
        this.links = links;
        this.typeManager = typeManager;
    }

    @Override
    public Swap prepareSwap(ConnectorSession session, SchemaTableName name)
    {
        Table entry = glue.find(name).orElseThrow(() -> new MaterializedViewNotFoundException(name));
        links.checkNotLinked(name);
        return (table, location) -> {
            try {
                glue.update(
                        name.getSchemaName(),
                        GlueEntries.toInput(typeManager, name.getTableName(), Optional.ofNullable(entry.owner()), table, location, Map.of()),
                        entry.versionId());
            }
            catch (SdkException e) {
                if (glue.find(name).flatMap(GlueEntries::metadataLocation).equals(Optional.of(location))) {
                    return;
                }
                throw e instanceof ConcurrentModificationException
                        ? TrinoViewEntries.conflict(name, e)
                        : new TrinoException(ICEBERG_COMMIT_ERROR, "Cannot update %s in Glue: %s".formatted(name, e.getMessage()), e);
            }
        };
    }
}
