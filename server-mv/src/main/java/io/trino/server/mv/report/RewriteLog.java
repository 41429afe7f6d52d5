package io.trino.server.mv.report;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.trino.Session;
import io.trino.server.mv.choice.Verdicts.Verdict;
import io.trino.spi.QueryId;
import io.trino.spi.security.Identity;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.Predicate;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

/**
 * The latest verdicts, and counts for each view since the coordinator started.
 */
public final class RewriteLog
{
    private static final int MAX_VERDICTS = 50_000;
    private static final int MAX_VIEWS = 50_000;

    private final SequencedMap<QueryId, Query> queries = new LinkedHashMap<>();
    private final Cache<ViewKey, Usage> usage = buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(MAX_VIEWS));
    private int verdictCount;

    public record Entry(QueryId queryId, Identity identity, Instant time, Verdict verdict) {}

    private record Query(QueryId id, Identity identity, Instant time, List<Verdict> verdicts) {}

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
        Query earlier = queries.put(session.getQueryId(), new Query(session.getQueryId(), session.getIdentity(), session.getStart(), verdicts));
        verdictCount += verdicts.size() - (earlier == null ? 0 : earlier.verdicts().size());
        while (verdictCount > MAX_VERDICTS && queries.size() > 1) {
            verdictCount -= requireNonNull(queries.pollFirstEntry()).getValue().verdicts().size();
        }
        if (runs) {
            for (Verdict verdict : verdicts) {
                Usage added = new Usage(1, verdict.used() ? 1 : 0, Optional.of(session.getStart()).filter(_ -> verdict.used()));
                ViewKey view = new ViewKey(verdict.view().getCatalogName(), verdict.viewId());
                usage.put(view, usage(view.catalog(), view.id()).plus(added));
            }
        }
    }

    public synchronized List<Entry> entries(Predicate<QueryId> isWanted)
    {
        return queries.values().stream()
                .filter(query -> isWanted.test(query.id()))
                .flatMap(query -> query.verdicts().stream().map(verdict -> new Entry(query.id(), query.identity(), query.time(), verdict)))
                .toList();
    }

    synchronized List<Verdict> verdicts(QueryId queryId)
    {
        return Optional.ofNullable(queries.get(queryId)).map(Query::verdicts).orElse(List.of());
    }

    Usage usage(String catalog, String viewId)
    {
        return requireNonNullElse(usage.getIfPresent(new ViewKey(catalog, viewId)), new Usage(0, 0, Optional.empty()));
    }
}
