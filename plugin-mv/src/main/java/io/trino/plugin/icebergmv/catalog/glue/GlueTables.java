package io.trino.plugin.icebergmv.catalog.glue;

import com.google.inject.Inject;
import io.trino.plugin.hive.metastore.glue.GlueMetastoreStats;
import io.trino.plugin.iceberg.catalog.glue.StatsRecordingGlueClient;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.SchemaTableName;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.glue.GlueClient;
import software.amazon.awssdk.services.glue.model.AccessDeniedException;
import software.amazon.awssdk.services.glue.model.Database;
import software.amazon.awssdk.services.glue.model.EntityNotFoundException;
import software.amazon.awssdk.services.glue.model.Table;
import software.amazon.awssdk.services.glue.model.TableInput;

import java.util.List;
import java.util.Optional;

import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CATALOG_ERROR;

/**
 * The Glue calls that views need.
 */
public final class GlueTables
{
    private final StatsRecordingGlueClient recording;

    @Inject
    public GlueTables(GlueClient client, GlueMetastoreStats stats)
    {
        this.recording = new StatsRecordingGlueClient(client, stats);
    }

    Optional<Table> find(SchemaTableName name)
    {
        try {
            return Optional.of(recording.getTable(name));
        }
        catch (EntityNotFoundException _) {
            return Optional.empty();
        }
        catch (SdkException e) {
            throw new TrinoException(ICEBERG_CATALOG_ERROR, "Cannot read %s from Glue: %s".formatted(name, e.getMessage()), e);
        }
    }

    Optional<Database> findDatabase(String schema)
    {
        try {
            return Optional.of(recording.getDatabase(schema));
        }
        catch (EntityNotFoundException _) {
            return Optional.empty();
        }
        catch (SdkException e) {
            throw new TrinoException(ICEBERG_CATALOG_ERROR, "Cannot read schema %s from Glue: %s".formatted(schema, e.getMessage()), e);
        }
    }

    List<Table> list(String schema)
    {
        try {
            return recording.streamTables(schema).toList();
        }
        catch (EntityNotFoundException | AccessDeniedException _) {
            return List.of();
        }
        catch (SdkException e) {
            throw new TrinoException(ICEBERG_CATALOG_ERROR, "Cannot list schema %s in Glue: %s".formatted(schema, e.getMessage()), e);
        }
    }

    void create(String schema, TableInput input)
    {
        recording.createTable(schema, input);
    }

    void update(String schema, TableInput input, String versionId)
    {
        recording.updateTable(schema, input, Optional.ofNullable(versionId));
    }

    void delete(SchemaTableName name)
    {
        try {
            recording.deleteTable(name.getSchemaName(), name.getTableName());
        }
        catch (EntityNotFoundException _) {
            // The SDK's retry of a delete that succeeded ends here
        }
    }
}
