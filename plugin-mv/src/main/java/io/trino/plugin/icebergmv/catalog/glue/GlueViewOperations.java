package io.trino.plugin.icebergmv.catalog.glue;

import io.trino.plugin.iceberg.IcebergUtil;
import io.trino.plugin.iceberg.catalog.AbstractIcebergTableOperations;
import io.trino.plugin.iceberg.encryption.EncryptionManagerFactory;
import io.trino.plugin.icebergmv.catalog.MetadataFiles;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.TableNotFoundException;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.glue.model.AlreadyExistsException;
import software.amazon.awssdk.services.glue.model.OperationTimeoutException;
import software.amazon.awssdk.services.glue.model.Table;
import software.amazon.awssdk.services.glue.model.TableInput;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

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
    // A new entry starts again from the first version, so these do not tell an entry from its replacement
    private static final Set<String> EARLY_VERSIONS = Set.of("0", "1", "2");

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
        String location = writeOrDiscard(metadata, 0);
        try {
            glue.create(database, GlueEntries.toInput(typeManager, tableName, owner, metadata, location, Map.of()));
        }
        catch (SdkException e) {
            if (isInLog(location, lookAfter(e), e)) {
                return;
            }
            if (e instanceof AlreadyExistsException) {
                discard(location);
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
        String location = writeOrDiscard(metadata, version.orElseThrow() + 1);
        TableInput input = GlueEntries.toInput(typeManager, tableName, Optional.ofNullable(before.owner()), metadata, location, parameters);
        checkNotReplaced(before, location);
        try {
            glue.update(database, input.toBuilder().description(before.description()).build(), before.versionId());
        }
        catch (SdkException e) {
            Optional<Table> now = lookAfter(e);
            if (isInLog(location, now, e)) {
                return;
            }
            if (now.isPresent() && now.get().versionId().equals(before.versionId()) && isAt(now, before)) {
                throw notApplied(location, e);
            }
            // A rename may have carried the commit to another name, and later commits may have pushed it out of the log
            if (!isRefusal(e) && !isInLog(currentMetadataLocation, now, e)) {
                throw new CommitStateUnknownException(e);
            }
            discard(location);
            throw new CommitFailedException(e, "Another commit to %s came first", getSchemaTableName());
        }
    }

    @Override
    protected void commitMaterializedView(TableMetadata base, TableMetadata metadata)
    {
        throw new UnsupportedOperationException("Only the storage tables of Trino's own views commit this way");
    }

    // A write that fails may have been stored all the same
    private String writeOrDiscard(TableMetadata metadata, int newVersion)
    {
        String location = newTableMetadataFilePath(metadata, newVersion);
        try {
            TableMetadataParser.write(metadata, io().newOutputFile(location));
            return location;
        }
        catch (RuntimeException e) {
            discard(location);
            throw e;
        }
    }

    private void checkNotReplaced(Table before, String newLocation)
    {
        try {
            if (EARLY_VERSIONS.contains(before.versionId()) && !isAt(glue.find(getSchemaTableName()), before)) {
                throw new CommitFailedException("Another commit to %s came first", getSchemaTableName());
            }
        }
        catch (RuntimeException e) {
            discard(newLocation);
            throw e;
        }
    }

    private static boolean isAt(Optional<Table> now, Table before)
    {
        return now.flatMap(GlueEntries::metadataLocation).equals(GlueEntries.metadataLocation(before));
    }

    // Failing to delete it must not hide why the commit failed
    private void discard(String location)
    {
        CatalogUtil.deleteFiles(io(), List.of(location), "uncommitted metadata");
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

    /**
     * Whether the entry is at this metadata file, or has come from it.
     */
    private boolean isInLog(String location, Optional<Table> now, SdkException failure)
    {
        Optional<String> current = now.flatMap(GlueEntries::metadataLocation).map(IcebergUtil::fixBrokenMetadataLocation);
        if (current.isEmpty() || isRefusal(failure)) {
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
        discard(location);
        return new TrinoException(ICEBERG_COMMIT_ERROR, "Glue refused the commit of %s: %s".formatted(getSchemaTableName(), failure.getMessage()), failure);
    }

    /**
     * Whether Glue answered the only attempt with a refusal. Its timeout has the status of one, but says nothing.
     */
    private static boolean isRefusal(SdkException failure)
    {
        return failure instanceof AwsServiceException answer &&
                answer.statusCode() / 100 == 4 &&
                !(answer instanceof OperationTimeoutException) &&
                requireNonNullElse(answer.numAttempts(), 1) == 1;
    }
}
