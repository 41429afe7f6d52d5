package io.trino.plugin.icebergmv.catalog;

import com.google.common.collect.Maps;
import com.google.inject.Inject;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.MaterializedViewNotFoundException;
import io.trino.spi.connector.SchemaTableName;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.glue.model.AlreadyExistsException;
import software.amazon.awssdk.services.glue.model.Table;
import software.amazon.awssdk.services.glue.model.TableInput;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CATALOG_ERROR;
import static io.trino.spi.StandardErrorCode.ALREADY_EXISTS;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static java.util.Objects.requireNonNull;

/**
 * Renames a view in Glue, which has no such call: mark the old entry, create the new one, delete the old.
 * A crash can leave two names on one set of files. Both then carry a mark, and the next write to either finishes the rename.
 */
public final class GlueRenames
{
    private static final String ID = "iceberg_mv_rename_id";
    private static final String OTHER_SCHEMA = "iceberg_mv_rename_schema";
    private static final String OTHER_TABLE = "iceberg_mv_rename_table";
    private static final String IS_TARGET = "iceberg_mv_rename_target";
    private static final Set<String> MARKS = Set.of(ID, OTHER_SCHEMA, OTHER_TABLE, IS_TARGET);

    private final GlueTables glue;

    @Inject
    public GlueRenames(GlueTables glue)
    {
        this.glue = glue;
    }

    static Map<String, String> withoutMarks(Map<String, String> parameters)
    {
        return Maps.filterKeys(parameters, key -> !MARKS.contains(key));
    }

    void rename(SchemaTableName source, SchemaTableName target)
    {
        Table entry = glue.find(source).filter(found -> settle(source, found)).orElseThrow(() -> new MaterializedViewNotFoundException(source));
        String id = UUID.randomUUID().toString();
        try {
            apply(source, id, () -> glue.update(source.getSchemaName(), marked(entry, source, target, id, false), entry.versionId()));
            apply(target, id, () -> glue.create(target.getSchemaName(), marked(entry, target, source, id, true)));
            // A commit that came between the two has removed the mark, and the copy lacks it
            Optional<Table> now = glue.find(source);
            if (now.isPresent() && !hasMark(now, id)) {
                glue.delete(target);
                throw new TrinoException(TRANSACTION_CONFLICT, "Materialized view %s was changed by a concurrent commit while it was being renamed".formatted(source));
            }
            glue.delete(source);
        }
        catch (AlreadyExistsException e) {
            throw new TrinoException(ALREADY_EXISTS, "Table or view already exists: " + target, e);
        }
        catch (SdkException e) {
            throw new TrinoException(ICEBERG_CATALOG_ERROR, "Cannot rename %s in Glue: %s".formatted(source, e.getMessage()), e);
        }
    }

    /**
     * Finishes a rename that this entry took part in.
     *
     * @return whether the entry remains
     */
    boolean settle(SchemaTableName name, Table entry)
    {
        Map<String, String> parameters = entry.parameters();
        if (!parameters.keySet().containsAll(MARKS)) {
            return true;
        }
        SchemaTableName other = new SchemaTableName(parameters.get(OTHER_SCHEMA), parameters.get(OTHER_TABLE));
        if (!hasMark(glue.find(other), requireNonNull(parameters.get(ID)))) {
            return true;
        }
        boolean isTarget = Boolean.parseBoolean(parameters.get(IS_TARGET));
        glue.delete(isTarget ? other : name);
        return isTarget;
    }

    private void apply(SchemaTableName name, String id, Runnable call)
    {
        try {
            call.run();
        }
        catch (SdkException e) {
            if (!hasMark(glue.find(name), id)) {
                throw e;
            }
        }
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
