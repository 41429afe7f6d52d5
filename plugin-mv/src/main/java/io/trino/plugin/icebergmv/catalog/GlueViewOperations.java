package io.trino.plugin.icebergmv.catalog;

import io.trino.plugin.iceberg.catalog.AbstractIcebergTableOperations;
import io.trino.plugin.iceberg.encryption.EncryptionManagerFactory;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.TableNotFoundException;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.glue.model.AlreadyExistsException;
import software.amazon.awssdk.services.glue.model.Table;
import software.amazon.awssdk.services.glue.model.TableInput;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_COMMIT_ERROR;
import static io.trino.spi.StandardErrorCode.ALREADY_EXISTS;
import static java.util.Objects.requireNonNullElse;
import static org.apache.iceberg.BaseMetastoreTableOperations.PREVIOUS_METADATA_LOCATION_PROP;

/**
 * Commits a view to Glue. A call that fails may still have been applied, so every failure is followed by a look.
 */
final class GlueViewOperations
        extends AbstractIcebergTableOperations
{
    private final GlueTables glue;
    private final GlueRenames renames;
    private final MetadataFiles metadataFiles;
    private final TypeManager typeManager;

    private Optional<Table> entry = Optional.empty();

    GlueViewOperations(
            GlueTables glue,
            GlueRenames renames,
            MetadataFiles metadataFiles,
            TypeManager typeManager,
            EncryptionManagerFactory encryption,
            ConnectorSession session,
            SchemaTableName name,
            Optional<String> newLocation)
    {
        super(metadataFiles.io(session), session, name.getSchemaName(), name.getTableName(), Optional.of(session.getUser()), newLocation, encryption);
        this.glue = glue;
        this.renames = renames;
        this.metadataFiles = metadataFiles;
        this.typeManager = typeManager;
    }

    @Override
    protected String getRefreshedLocation(boolean invalidateCaches)
    {
        entry = glue.find(getSchemaTableName()).filter(found -> renames.settle(getSchemaTableName(), found));
        return entry.flatMap(GlueEntries::metadataLocation).orElseThrow(() -> new TableNotFoundException(getSchemaTableName()));
    }

    @Override
    protected void refreshFromMetadataLocation(@Nullable String newLocation)
    {
        refreshFromMetadataLocation(newLocation, location -> metadataFiles.read(io(), location));
    }

    @Override
    protected void commitNewTable(TableMetadata metadata)
    {
        String location = writeNewMetadata(metadata, 0);
        try {
            glue.create(database, GlueEntries.toInput(typeManager, tableName, owner, metadata, location, Map.of()));
        }
        catch (SdkException e) {
            if (isApplied(location, lookAfter(e), e)) {
                return;
            }
            if (e instanceof AlreadyExistsException) {
                io().deleteFile(location);
                throw new TrinoException(ALREADY_EXISTS, "Table or view already exists: " + getSchemaTableName(), e);
            }
            throw notApplied(location, e);
        }
    }

    @Override
    protected void commitToExistingTable(TableMetadata base, TableMetadata metadata)
    {
        Table before = entry.orElseThrow();
        Map<String, String> parameters = new HashMap<>(GlueRenames.withoutMarks(before.parameters()));
        parameters.put(PREVIOUS_METADATA_LOCATION_PROP, currentMetadataLocation);
        String location = writeNewMetadata(metadata, version.orElseThrow() + 1);
        TableInput input = GlueEntries.toInput(typeManager, tableName, Optional.ofNullable(before.owner()), metadata, location, parameters);
        try {
            glue.update(database, input.toBuilder().description(before.description()).build(), before.versionId());
        }
        catch (SdkException e) {
            Optional<Table> now = lookAfter(e);
            if (isApplied(location, now, e)) {
                return;
            }
            if (now.isEmpty()) {
                // A rename may have carried the commit to another name
                throw isRefusal(e) ? new CommitFailedException(e, "%s is gone", getSchemaTableName()) : new CommitStateUnknownException(e);
            }
            if (!now.get().versionId().equals(before.versionId()) || !GlueEntries.metadataLocation(now.get()).equals(GlueEntries.metadataLocation(before))) {
                io().deleteFile(location);
                throw new CommitFailedException(e, "Another commit to %s came first", getSchemaTableName());
            }
            throw notApplied(location, e);
        }
    }

    @Override
    protected void commitMaterializedView(TableMetadata base, TableMetadata metadata)
    {
        throw new UnsupportedOperationException("Only the storage tables of Trino's own views commit this way");
    }

    private Optional<Table> lookAfter(SdkException failure)
    {
        try {
            return glue.find(getSchemaTableName());
        }
        catch (RuntimeException e) {
            failure.addSuppressed(e);
            throw new CommitStateUnknownException(failure);
        }
    }

    private boolean isApplied(String location, Optional<Table> now, SdkException failure)
    {
        Optional<String> current = now.flatMap(GlueEntries::metadataLocation);
        if (current.isEmpty() || current.get().equals(currentMetadataLocation) || isRefusal(failure)) {
            return false;
        }
        try {
            return current.get().equals(location) ||
                    metadataFiles.read(io(), current.get()).previousFiles().stream().anyMatch(previous -> previous.file().equals(location));
        }
        catch (RuntimeException e) {
            failure.addSuppressed(e);
            throw new CommitStateUnknownException(failure);
        }
    }

    private RuntimeException notApplied(String location, SdkException failure)
    {
        if (!isRefusal(failure)) {
            // A request that timed out can still arrive
            return new CommitStateUnknownException(failure);
        }
        io().deleteFile(location);
        return new TrinoException(ICEBERG_COMMIT_ERROR, "Glue refused the commit of %s: %s".formatted(getSchemaTableName(), failure.getMessage()), failure);
    }

    /**
     * Whether Glue answered the only attempt with a refusal.
     */
    private static boolean isRefusal(SdkException failure)
    {
        return failure instanceof AwsServiceException answer && answer.statusCode() / 100 == 4 && requireNonNullElse(answer.numAttempts(), 1) == 1;
    }
}
