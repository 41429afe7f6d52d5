package io.trino.plugin.icebergmv.catalog;

import com.google.common.collect.EvictingQueue;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.SchemaTableName;
import org.apache.iceberg.TableMetadata;

import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Function;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * Failed refreshes that could not be written to their views' history, as when the catalog or the storage was the cause.
 * This coordinator shows them meanwhile, and adds them to its next commit to the view.
 */
public final class PendingHistory
{
    private static final int MAX_LINES = 1000;

    private final Queue<Line> lines = EvictingQueue.create(MAX_LINES);

    /**
     * @param change gives the query's line, from the one that is pending already
     */
    public synchronized void put(MaterializedView view, String queryId, Function<Optional<RefreshRecord>, RefreshRecord> change)
    {
        Optional<Line> earlier = linesOf(view.table()).stream().filter(line -> line.refresh().queryId().equals(queryId)).findFirst();
        earlier.ifPresent(lines::remove);
        lines.add(new Line(view.table().uuid(), view.definition(), change.apply(earlier.map(Line::refresh))));
    }

    /**
     * Those that the view's history lacks. A commit that got no answer may have put the same query there as a success.
     */
    public List<RefreshRecord> of(MaterializedView view)
    {
        return linesOf(view.table()).stream()
                .filter(line -> !line.isIn(view))
                .map(line -> line.definition().isSameVersionAndOwner(view.definition()) ? line.refresh() : line.refresh().withoutError())
                .collect(toImmutableList());
    }

    void addTo(SchemaTableName name, StagedTable staged)
    {
        if (!linesOf(staged.current()).isEmpty() && ViewEntry.read(name, staged.current()).orElse(null) instanceof MaterializedView view) {
            of(view).forEach(staged::addToHistory);
        }
    }

    synchronized void forgetThoseIn(MaterializedView committed)
    {
        lines.removeAll(linesOf(committed.table()).stream().filter(line -> line.isIn(committed)).collect(toImmutableSet()));
    }

    private synchronized List<Line> linesOf(TableMetadata table)
    {
        return lines.stream().filter(line -> line.tableUuid().equals(table.uuid())).collect(toImmutableList());
    }

    private record Line(String tableUuid, ViewDefinition definition, RefreshRecord refresh)
    {
        boolean isIn(MaterializedView view)
        {
            return view.history().find(refresh.queryId()).isPresent();
        }
    }
}
