package io.trino.plugin.icebergmv.catalog;

import com.google.inject.Inject;
import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.trino.plugin.icebergmv.changes.SideBySide;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.TableNotFoundException;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;

import java.util.function.Consumer;

import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_COMMIT_ERROR;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static java.time.temporal.ChronoUnit.MILLIS;

/**
 * Applies a change to the latest metadata of a view, again and again until no other commit comes between.
 */
public final class ViewCommitter
{
    private static final RetryPolicy<Object> RETRY = RetryPolicy.builder()
            .handle(CommitFailedException.class)
            .withBackoff(10, 1000, MILLIS)
            .withJitter(0.5)
            .withMaxAttempts(10)
            .build();

    private final ViewStore store;
    private final ViewDirectory directory;
    private final PendingHistory pendingHistory;
    private final DamageMarks damageMarks;
    private final SideBySide sideBySide;

    @Inject
    public ViewCommitter(ViewStore store, ViewDirectory directory, PendingHistory pendingHistory, DamageMarks damageMarks, SideBySide sideBySide)
    {
        this.store = store;
        this.directory = directory;
        this.pendingHistory = pendingHistory;
        this.damageMarks = damageMarks;
        this.sideBySide = sideBySide;
    }

    /**
     * @param change makes its updates on the staged table, which are then committed as one
     * @throws CommitStateUnknownException if the commit may or may not have been applied
     */
    public ViewEntry commit(ConnectorSession session, ViewEntry view, Consumer<StagedTable> change)
    {
        try {
            return Failsafe.with(RETRY).get(() -> attempt(session, view, change));
        }
        catch (CommitFailedException e) {
            throw new TrinoException(
                    TRANSACTION_CONFLICT,
                    "Cannot commit to materialized view %s: concurrent commits kept coming first".formatted(view.name()),
                    e);
        }
    }

    private ViewEntry attempt(ConnectorSession session, ViewEntry view, Consumer<StagedTable> change)
    {
        SchemaTableName name = view.name();
        TableOperations operations;
        TableMetadata base;
        try {
            operations = store.operations(session, name);
            base = operations.current();
        }
        catch (TableNotFoundException e) {
            throw new TrinoException(
                    TRANSACTION_CONFLICT,
                    "Materialized view %s does not exist: a concurrent statement dropped or renamed it".formatted(name),
                    e);
        }
        if (!StoredFormat.isView(base) || (view instanceof MaterializedView planned && !planned.table().uuid().equals(base.uuid()))) {
            throw new TrinoException(TRANSACTION_CONFLICT, "Materialized view %s was replaced by a concurrent statement".formatted(name));
        }

        StagedTable staged = new StagedTable(name, operations, base, sideBySide.newExecutor());
        try {
            pendingHistory.addTo(name, staged);
            staged.update(damageMarks::addTo);
            change.accept(staged);
            if (!staged.current().equals(base)) {
                store.fence(staged, base);
                checkReadable(name, staged.current());
                staged.awaitFiles();
                operations.commit(base, staged.current());
            }
        }
        catch (RuntimeException e) {
            if (!(e instanceof CommitStateUnknownException)) {
                staged.deleteNewFiles();
            }
            throw e;
        }
        ViewEntry committed = ViewEntry.read(name, staged.current()).orElseThrow();
        if (committed instanceof MaterializedView usable) {
            directory.put(usable);
            pendingHistory.forgetThoseIn(usable);
        }
        return committed;
    }

    /**
     * Iceberg builds some metadata that its parser refuses, and no later statement could undo a commit of that.
     */
    static void checkReadable(SchemaTableName name, TableMetadata table)
    {
        try {
            TableMetadataParser.fromJson(TableMetadataParser.toJson(table));
        }
        catch (RuntimeException e) {
            throw new TrinoException(
                    ICEBERG_COMMIT_ERROR,
                    "Materialized view %s was left as it was, because its new metadata could not be read back: %s".formatted(name, e.getMessage()),
                    e);
        }
    }
}
