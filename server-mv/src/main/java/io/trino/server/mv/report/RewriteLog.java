package io.trino.server.mv.report;

import com.google.inject.Inject;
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

import static java.util.Objects.requireNonNull;

/**
 * The latest verdicts.
 */
public final class RewriteLog
{
    private static final int MAX_VERDICTS = 50_000;

    private final SequencedMap<QueryId, Query> queries = new LinkedHashMap<>();
    private final UsageLog usage;
    private int verdictCount;

    public record Entry(QueryId queryId, Identity identity, Instant time, Verdict verdict) {}

    private record Query(QueryId id, Identity identity, Instant time, List<Verdict> verdicts) {}

    @Inject
    public RewriteLog(UsageLog usage)
    {
        this.usage = usage;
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
            verdicts.forEach(verdict -> usage.considered(verdict, session.getStart()));
        }
    }

    public synchronized List<Entry> entries(Predicate<QueryId> isWanted)
    {
        return queries.values().stream()
                .filter(query -> isWanted.test(query.id()))
                .flatMap(query -> query.verdicts().stream().map(verdict -> new Entry(query.id(), query.identity(), query.time(), verdict)))
                .toList();
    }

    public synchronized List<Verdict> verdicts(QueryId queryId)
    {
        return Optional.ofNullable(queries.get(queryId)).map(Query::verdicts).orElse(List.of());
    }
}
