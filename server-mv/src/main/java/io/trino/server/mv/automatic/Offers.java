package io.trino.server.mv.automatic;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.trino.server.mv.advisor.Recommendation;
import io.trino.server.mv.automatic.Journal.Acquaintance;
import io.trino.server.mv.automatic.Situation.Proposal;

import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Turns advice into the policy's proposals.
 *
 * @param lacking the views for the queries that no view answers yet
 * @param ideal those that would be advised if there were no automatic views. They are of interest where they merge some
 * @param running the shapes that have run lately. A merged view need not answer others
 */
record Offers(List<Recommendation> lacking, List<Recommendation> ideal, Set<String> running)
{
    static final Offers NONE = new Offers(List.of(), List.of(), Set.of());

    boolean isEmpty()
    {
        return lacking.isEmpty() && ideal.isEmpty();
    }

    /**
     * @param views the automatic ones, by key
     */
    List<Proposal> proposals(Map<String, Acquaintance> views, Limits limits, Instant now)
    {
        Map<String, Proposal> proposals = new LinkedHashMap<>();
        for (Recommendation view : lacking) {
            proposals.put(keyOf(view), new Proposal(keyOf(view), view.estimatedBytes(), worth(view, limits, now), Set.of()));
        }
        for (Recommendation merged : ideal) {
            String key = keyOf(merged);
            Set<String> supersedes = new HashSet<>(Maps.filterValues(views, view -> covers(merged, view.shapes())).keySet());
            if (supersedes.isEmpty()) {
                continue;
            }
            List<Recommendation> gained = lacking.stream().filter(view -> covers(merged, view.shapes())).toList();
            gained.forEach(view -> supersedes.add(keyOf(view)));
            supersedes.remove(key);
            long worth = gained.stream().mapToLong(view -> worth(view, limits, now)).sum();
            proposals.put(key, new Proposal(key, merged.estimatedBytes(), worth, supersedes));
        }
        return ImmutableList.copyOf(proposals.values());
    }

    Recommendation get(String key)
    {
        return Stream.concat(ideal.stream(), lacking.stream()).filter(view -> keyOf(view).equals(key)).findFirst().orElseThrow();
    }

    static String keyOf(Recommendation view)
    {
        return Mark.keyOf(view.viewQuery());
    }

    private static long worth(Recommendation view, Limits limits, Instant now)
    {
        return limits.perTrial(view.netSaving(), Duration.between(view.firstSeen(), now));
    }

    private boolean covers(Recommendation view, Set<String> shapes)
    {
        Set<String> needed = Sets.intersection(shapes, running);
        return !needed.isEmpty() && view.shapes().containsAll(needed);
    }
}
