package io.trino.plugin.icebergmv.refresh.plan;

import io.trino.plugin.icebergmv.changes.LiveFile;
import io.trino.plugin.icebergmv.view.FileFields;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.TableLayout;
import org.apache.iceberg.TableMetadata;

import java.util.List;
import java.util.Optional;

/**
 * All that one refresh will do. Making it changes nothing.
 *
 * @param record how the refresh appears in the history while it runs
 * @param sql yields the columns of {@code visible}, then the action, the row id and a flag for each expectation
 * @param usesTokens whether it names every source by a token, or else none
 * @param newLayout what the table must become for the rows to fit
 * @param table the view's table with that layout
 * @param state to be committed, once the rows are counted
 */
public record RefreshPlan(
        MaterializedView view,
        RefreshRecord record,
        String sql,
        boolean usesTokens,
        Optional<TableLayout> newLayout,
        TableMetadata table,
        FileFields visible,
        Optional<FileFields> hidden,
        RefreshState state,
        Effect effect)
{
    public sealed interface Effect {}

    public record KeepAll()
            implements Effect {}

    public record ReplaceAll()
            implements Effect {}

    /**
     * The query yields the rows that stay as well as the new ones, so these files all go.
     */
    public record Restate(List<LiveFile> visible, List<LiveFile> hidden)
            implements Effect {}

    public record Patch(FilePatch visible, FilePatch hidden)
            implements Effect {}

    /**
     * @param removed files that go, with their deletes
     * @param redeleted files whose delete files go, since the query deletes their rows again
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
