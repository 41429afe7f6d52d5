package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.ImmutableMultiset;
import io.trino.plugin.icebergmv.sandbox.QueryResult;

import java.util.HashMap;
import java.util.Map;

/**
 * Holds every run of a query, on any side, to the rows of its first.
 */
final class SameAnswers
{
    private final Map<String, Object> firstAnswers = new HashMap<>();

    void check(String query, QueryResult result)
    {
        Object rows = ImmutableMultiset.copyOf(result.rows());
        Fingerprint.checkEqual("query '%s'".formatted(query), rows, firstAnswers.computeIfAbsent(query, _ -> rows));
    }
}
