package io.trino.plugin.icebergmv.refresh.plan;

import io.trino.plugin.icebergmv.changes.LiveFile;
import io.trino.plugin.icebergmv.incremental.Program;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.plugin.icebergmv.proof.PendingProof;
import io.trino.plugin.icebergmv.trino.QueryCost;
import io.trino.plugin.icebergmv.view.FileFields;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.TableLayout;
import org.apache.iceberg.TableMetadata;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNull;

/**
 * All that one refresh will do. Making it changes nothing.
 *
 * @param record how the refresh appears in the history while it runs
 * @param state to be committed, once the rows are counted
 */
public record RefreshPlan(
        MaterializedView view,
        RefreshRecord record,
        Query query,
        Target target,
        RefreshState state,
        Effect effect)
{
    /**
     * @param sql the program, printed
     * @param usesTokens whether it names every source by a token, or else none
     */
    public record Query(PendingProof proof, String sql, boolean usesTokens)
    {
        public Program program()
        {
            return proof.program();
        }
    }

    /**
     * @param newLayout what the table must become for the rows to fit
     * @param table the view's table with that layout
     * @param fields where each of the program's stores sits in its files, by name
     */
    public record Target(Optional<TableLayout> newLayout, TableMetadata table, Map<String, FileFields> fields)
    {
        public FileFields fieldsOf(Store store)
        {
            return requireNonNull(fields.get(store.name()));
        }
    }

    public TableMetadata table()
    {
        return target.table();
    }

    /**
     * The record of a refresh that has run out of runners-up, with the technique that its cost shows.
     */
    public RefreshRecord recordAfterRereading(QueryCost cost)
    {
        if (!(effect instanceof Update update)) {
            return record;
        }
        return update.rereading().shownBy(cost.rowsRead() - query.proof().wholeRows())
                .map(reason -> record.plannedInFull(reason, record.estimates()))
                .orElse(record);
    }

    public RefreshPlan withState(RefreshState newState)
    {
        return new RefreshPlan(view, record, query, target, newState, effect);
    }

    public sealed interface Effect
    {
        default Map<String, FilePatch> stores()
        {
            return Map.of();
        }

        /**
         * The locations of the files that its patches remove.
         */
        default Set<String> removedFiles()
        {
            return stores().values().stream().flatMap(patch -> patch.removed().stream()).map(live -> live.file().location()).collect(toImmutableSet());
        }
    }

    public record KeepAll()
            implements Effect {}

    public record ReplaceAll()
            implements Effect {}

    /**
     * The program yields the rows of the partitions whose files go.
     */
    public record Overwrite(Map<String, FilePatch> stores)
            implements Effect {}

    /**
     * The program works the change into the stored rows.
     */
    public sealed interface Update
            extends Effect
    {
        Rereading rereading();
    }

    /**
     * The program yields the view's rows that stay as well as the new ones, so their files all go.
     */
    public record Restate(Map<String, FilePatch> stores, Rereading rereading)
            implements Update {}

    public record Patch(Map<String, FilePatch> stores, Rereading rereading)
            implements Update {}

    /**
     * @param removed files that go, with their deletes
     * @param redeleted files whose delete files go, since the program deletes their rows again
     */
    public record FilePatch(List<LiveFile> files, List<LiveFile> removed, List<LiveFile> redeleted)
    {
        public static FilePatch keeping(List<LiveFile> files)
        {
            return new FilePatch(files, List.of(), List.of());
        }

        public static FilePatch removing(List<LiveFile> files)
        {
            return new FilePatch(files, files, List.of());
        }
    }
}
