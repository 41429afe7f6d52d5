package io.trino.plugin.icebergmv.catalog.glue;

import com.google.common.collect.Maps;
import com.google.inject.Inject;
import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.trino.filesystem.Location;
import io.trino.plugin.icebergmv.catalog.ResourceLinks;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.MaterializedViewNotFoundException;
import io.trino.spi.connector.SchemaTableName;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.glue.model.AlreadyExistsException;
import software.amazon.awssdk.services.glue.model.ConcurrentModificationException;
import software.amazon.awssdk.services.glue.model.EntityNotFoundException;
import software.amazon.awssdk.services.glue.model.Table;
import software.amazon.awssdk.services.glue.model.TableInput;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;

import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CATALOG_ERROR;
import static io.trino.spi.StandardErrorCode.ALREADY_EXISTS;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static java.util.Objects.requireNonNull;

/**
 * Renames a view in Glue, which has no such call: mark the old entry, create the new one, delete the old.
 * A crash can leave two names on one set of files, and the next write to either then removes one of them.
 * A commit takes the mark off its entry, so where only one of the two has the mark, the other holds the later rows.
 */
public final class GlueRenames
{
    private static final String ID = "iceberg_mv_rename_id";
    private static final String OTHER_SCHEMA = "iceberg_mv_rename_schema";
    private static final String OTHER_TABLE = "iceberg_mv_rename_table";
    private static final String IS_TARGET = "iceberg_mv_rename_target";
    private static final Set<String> MARKS = Set.of(ID, OTHER_SCHEMA, OTHER_TABLE, IS_TARGET);
    // An attempt gives no answer where an entry changed under it
    private static final RetryPolicy<Optional<Boolean>> UNTIL_ANSWERED = RetryPolicy.<Optional<Boolean>>builder()
            .handleIf((answer, failure) -> failure == null && answer.isEmpty())
            .withMaxAttempts(5)
            .build();

    private final GlueTables glue;
    private final ResourceLinks links;

    @Inject
    public GlueRenames(GlueTables glue, ResourceLinks links)
    {
        this.glue = glue;
        this.links = links;
    }

    static Map<String, String> withoutMarks(Map<String, String> parameters)
    {
        return Maps.filterKeys(parameters, key -> !MARKS.contains(key));
    }

    void rename(SchemaTableName source, SchemaTableName target)
    {
        try {
            untilAnswered(
                    () -> tryRename(source, target) ? Optional.of(true) : Optional.empty(),
                    "Cannot rename materialized view %s: concurrent commits kept coming first".formatted(source));
        }
        catch (AlreadyExistsException e) {
            throw new TrinoException(ALREADY_EXISTS, "Table or view already exists: " + target, e);
        }
        catch (SdkException e) {
            throw new TrinoException(
                    ICEBERG_CATALOG_ERROR,
                    "Cannot rename %s in Glue: %s. If it is now listed under both names, the next refresh of either leaves one"
                            .formatted(source, e.getMessage()),
                    e);
        }
    }

    /**
     * Comes before every write to an entry. Finishes or undoes a rename that the entry took part in, and refuses a link.
     *
     * @return whether the entry remains
     */
    boolean settle(SchemaTableName name, Table entry)
    {
        links.checkNotLinked(name);
        Map<String, String> parameters = entry.parameters();
        if (!parameters.keySet().containsAll(MARKS)) {
            return true;
        }
        SchemaTableName other = new SchemaTableName(parameters.get(OTHER_SCHEMA), parameters.get(OTHER_TABLE));
        try {
            return Boolean.parseBoolean(parameters.get(IS_TARGET))
                    ? settleTarget(name, entry, requireNonNull(parameters.get(ID)), other)
                    : settleSource(name, entry, other);
        }
        catch (SdkException e) {
            throw new TrinoException(ICEBERG_CATALOG_ERROR, "Cannot finish the rename of %s in Glue: %s".formatted(name, e.getMessage()), e);
        }
    }

    private boolean tryRename(SchemaTableName source, SchemaTableName target)
    {
        Table entry = glue.find(source).filter(found -> settle(source, found)).orElseThrow(() -> new MaterializedViewNotFoundException(source));
        String id = UUID.randomUUID().toString();
        try {
            apply(source, id, () -> glue.update(source.getSchemaName(), marked(entry, source, target, id, false), entry.versionId()));
        }
        catch (ConcurrentModificationException | EntityNotFoundException _) {
            return false;
        }
        apply(target, id, () -> glue.create(target.getSchemaName(), marked(entry, target, source, id, true)));
        return settleTarget(target, entry, id, source);
    }

    private boolean settleSource(SchemaTableName source, Table entry, SchemaTableName target)
    {
        Optional<Table> copy = findUnlinked(target).filter(found -> shareFiles(found, entry));
        // Where the entry has changed meanwhile, it is looked at afresh
        return copy.isEmpty() || (!retire(source, entry) && glue.find(source).filter(latest -> settle(source, latest)).isPresent());
    }

    private boolean settleTarget(SchemaTableName target, Table entry, String id, SchemaTableName source)
    {
        return untilAnswered(
                () -> trySettleTarget(target, entry, id, source),
                "Cannot finish the rename of %s: concurrent statements kept changing it".formatted(source));
    }

    private Optional<Boolean> trySettleTarget(SchemaTableName target, Table entry, String id, SchemaTableName source)
    {
        Optional<Table> original = findUnlinked(source).filter(found -> shareFiles(found, entry));
        if (original.isEmpty()) {
            return Optional.of(true);
        }
        if (!hasMark(original, id)) {
            glue.delete(target);
            return Optional.of(false);
        }
        return retire(source, original.get()) ? Optional.of(true) : Optional.empty();
    }

    private static boolean untilAnswered(Supplier<Optional<Boolean>> attempt, String conflict)
    {
        return Failsafe.with(UNTIL_ANSWERED).get(attempt::get).orElseThrow(() -> new TrinoException(TRANSACTION_CONFLICT, conflict));
    }

    /**
     * A delete takes no version, so an update comes first. It fails any commit that read the entry earlier, and one that reads it later finds the copy.
     *
     * @return false if the entry has changed since it was read
     */
    private boolean retire(SchemaTableName source, Table entry)
    {
        try {
            glue.update(source.getSchemaName(), GlueEntries.copy(entry, source.getTableName(), entry.parameters()), entry.versionId());
        }
        catch (ConcurrentModificationException | EntityNotFoundException _) {
            return false;
        }
        glue.delete(source);
        return true;
    }

    private void apply(SchemaTableName name, String id, Runnable call)
    {
        try {
            call.run();
        }
        catch (SdkException e) {
            if (!hasMark(findUnlinked(name), id)) {
                throw e;
            }
        }
    }

    // A link to one of the two entries shows that entry's files and marks
    private Optional<Table> findUnlinked(SchemaTableName name)
    {
        return glue.find(name).filter(_ -> !links.isLinked(name));
    }

    private static boolean shareFiles(Table first, Table second)
    {
        return location(first).isPresent() && location(first).equals(location(second));
    }

    private static Optional<String> location(Table entry)
    {
        return GlueEntries.metadataLocation(entry).map(file -> Location.of(file).parentDirectory().toString());
    }

    private static boolean hasMark(Optional<Table> entry, String id)
    {
        return entry.isPresent() && id.equals(entry.get().parameters().get(ID));
    }

    private static TableInput marked(Table entry, SchemaTableName name, SchemaTableName other, String id, boolean isTarget)
    {
        Map<String, String> parameters = new HashMap<>(entry.parameters());
        parameters.putAll(Map.of(ID, id, OTHER_SCHEMA, other.getSchemaName(), OTHER_TABLE, other.getTableName(), IS_TARGET, String.valueOf(isTarget)));
        return GlueEntries.copy(entry, name.getTableName(), parameters);
    }
}
