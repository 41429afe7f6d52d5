package io.trino.plugin.icebergmv.refresh.run;

import com.google.common.base.Ascii;
import com.google.common.collect.Iterables;
import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.catalog.PendingHistory;
import io.trino.plugin.icebergmv.catalog.ViewCommitter;
import io.trino.plugin.icebergmv.refresh.RefreshStats;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshHistory;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Objects.requireNonNullElse;

/**
 * The refreshes that are running on this coordinator, and the way into a view's history for those that fail.
 */
public final class RefreshLog
{
    private static final Logger log = Logger.get(RefreshLog.class);

    public static final String QUERY_FAILED = "QUERY_FAILED";
    private static final int MAX_MESSAGE_LENGTH = 500;

    private final ViewCommitter committer;
    private final PendingHistory pending;
    private final RefreshStats stats;
    private final Map<String, Running> running = new ConcurrentHashMap<>();

    @Inject
    public RefreshLog(ViewCommitter committer, PendingHistory pending, RefreshStats stats)
    {
        this.committer = committer;
        this.pending = pending;
        this.stats = stats;
    }

    public List<RefreshRecord> running(SchemaTableName view)
    {
        return running.values().stream().filter(refresh -> refresh.view().equals(view)).map(Running::record).collect(toImmutableList());
    }

    /**
     * With the failures that are not in the view yet.
     */
    RefreshHistory historyOf(MaterializedView view)
    {
        RefreshHistory history = view.history();
        for (RefreshRecord refresh : Iterables.concat(pending.of(view), running(view.name()))) {
            if (refresh.state() == RefreshRecord.State.FAILED && history.find(refresh.queryId()).isEmpty()) {
                history = history.with(refresh);
            }
        }
        return history;
    }

    void started(ConnectorSession session, SchemaTableName view, RefreshRecord record)
    {
        running.put(session.getQueryId(), new Running(view, record));
    }

    void ended(ConnectorSession session, RefreshRecord record)
    {
        running.remove(session.getQueryId());
        if (record.hasSucceeded()) {
            stats.succeeded(record);
        }
        else {
            stats.failed();
        }
    }

    /**
     * A submitted refresh that never started has left no line, so its client supplies one.
     */
    public void submissionFailed(ConnectorSession session, MaterializedView view, RefreshRecord submitted, TrinoException error)
    {
        Optional<RefreshRecord> underWay = running(view.name()).stream().filter(refresh -> refresh.queryId().equals(submitted.queryId())).findFirst();
        AtomicBoolean wasCounted = new AtomicBoolean();
        update(session, view, submitted.queryId(), recorded -> {
            wasCounted.set(recorded.isPresent());
            if (recorded.isPresent() && !recorded.get().reasonCode().equals(Optional.of(QUERY_FAILED))) {
                return recorded.get();
            }
            // The client can hear of a failure before its line, which has the technique, is committed
            RefreshRecord known = recorded.or(() -> underWay).orElse(submitted);
            return known.failed(error.getErrorCode().getName(), messageOf(error), known.result().violations());
        });
        if (!wasCounted.get()) {
            stats.failed();
        }
    }

    /**
     * Adds or replaces a query's line in the history.
     *
     * @return the line as committed; empty if the catalog could not be written
     */
    Optional<RefreshRecord> update(ConnectorSession session, MaterializedView view, String queryId, Function<Optional<RefreshRecord>, RefreshRecord> change)
    {
        try {
            return committer.commit(session, view, staged -> {
                Optional<RefreshRecord> recorded = RefreshHistory.of(staged.current()).find(queryId);
                RefreshRecord changed = change.apply(recorded);
                if (!recorded.equals(Optional.of(changed))) {
                    staged.addToHistory(staged.view().hasDefinitionOf(view) ? changed : changed.withoutError());
                }
            }).usable().history().find(queryId);
        }
        catch (RuntimeException e) {
            log.warn("Cannot record the failed refresh of %s: %s", view.name(), e);
            pending.put(view, queryId, change);
            return Optional.empty();
        }
    }

    static String messageOf(RuntimeException failure)
    {
        return Ascii.truncate(requireNonNullElse(failure.getMessage(), failure.toString()), MAX_MESSAGE_LENGTH, "...");
    }

    private record Running(SchemaTableName view, RefreshRecord record) {}
}
