package io.trino.server.mv.advisor;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * @param recommendations the best first
 * @param omissions by the id of each shape that none of them serves
 */
public record Advice(List<Recommendation> recommendations, Map<String, Omission> omissions)
{
    /**
     * The ids of all that were considered.
     */
    public Set<String> shapes()
    {
        return Stream.concat(recommendations.stream().flatMap(view -> view.shapes().stream()), omissions.keySet().stream()).collect(toImmutableSet());
    }
}
