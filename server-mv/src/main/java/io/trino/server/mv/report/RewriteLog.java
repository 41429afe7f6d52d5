package io.trino.server.mv.report;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.trino.Session;
import io.trino.server.mv.choice.Verdicts.Verdict;
import io.trino.spi.QueryId;
import io.trino.spi.security.Identity;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static java.util.Objects.requireNonNullElse;

/**
 * The latest verdicts, and counts for each view since the coordinator started.
 */
public final class RewriteLog
{
    private static final int MAX_ENTRIES = 50_000;
    private static final int MAX_VIEWS = 50_000;

    private final Deque<Entry> entries = new ArrayDeque<>();
    private final Cache<ViewKey, Usage> usage = buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(MAX_VIEWS));

    public record Entry(QueryId queryId, Identity identity, Instant time, Verdict verdict) {}

    private record ViewKey(String catalog, String id) {}

    record Usage(long considered, long used, Optional<Instant> lastUsed)
    {
        Usage plus(Usage later)
        {
            return new Usage(considered + later.considered, used + later.used, later.lastUsed.or(() -> lastUsed));
        }
    }

    /**
     * @param runs false for a query that is only explained, which does not count as a use
     */
    public synchronized void record(Session session, List<Verdict> verdicts, boolean runs)
    {
        for (Verdict verdict : verdicts) {
            if (entries.size() == MAX_ENTRIES) {
                entries.removeFirst();
            }
            entries.addLast(new Entry(session.getQueryId(), session.getIdentity(), session.getStart(), verdict));
            if (runs) {
                ViewKey view = new ViewKey(verdict.view().getCatalogName(), verdict.viewId());
                Usage added = new Usage(1, verdict.used() ? 1 : 0, Optional.of(session.getStart()).filter(_ -> verdict.used()));
                usage.put(view, usage(view.catalog(), view.id()).plus(added));
            }
        }
    }

    public synchronized List<Entry> entries(Predicate<QueryId> queries)
    {
        return entries.stream().filter(entry -> queries.test(entry.queryId())).toList();
    }

    Usage usage(String catalog, String viewId)
    {
        return requireNonNullElse(usage.getIfPresent(new ViewKey(catalog, viewId)), new Usage(0, 0, Optional.empty()));
    }
}
