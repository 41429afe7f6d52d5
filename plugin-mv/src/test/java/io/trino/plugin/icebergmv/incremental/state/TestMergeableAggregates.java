package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.Test;

import java.util.List;

import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

final class TestMergeableAggregates
{
    // By entry of MergeableAggregates, calls over the bigint n, the decimal d and the double f
    private static final ListMultimap<String, String> CASES = ImmutableListMultimap.<String, String>builder()
            .putAll("count", "count(*)", "count(n)")
            .putAll("count_if", "count_if(n > 2)")
            .putAll("sum", "sum(n) FILTER (WHERE d > 0)", "sum(d)", "sum(f)")
            .putAll("avg", "avg(n)", "avg(d)", "avg(f)")
            .putAll("min", "min(n)", "bool_and(n > 1)")
            .putAll("max", "max(d)", "bool_or(n > 4)")
            .build();

    @Test
    void testEachEntryHasACase()
    {
        assertThat(CASES.keySet()).isEqualTo(MergeableAggregates.names());
    }

    // Each entry has a view of its own: a group that one function has recomputed would hide a wrong formula of another
    @Test
    void testChangesAreMerged()
    {
        Lake lake = Lake.incremental().inOneTask();
        lake.run("CREATE TABLE t (k integer, n bigint, d decimal(10, 2), f double)");
        lake.run("INSERT INTO t VALUES (1, 1, 1.25, 0.5), (1, 6, 2, 2), (2, 3, -1, 4), (2, NULL, NULL, NULL), (3, 5, 7, 1), (NULL, 2, 3, 8)");
        List<Lake.View> views = CASES.keySet().parallelStream().map(name -> lake.createView("of_" + name, "", query(CASES.get(name)))).toList();

        lake.run("INSERT INTO t VALUES (1, 6, 0.01, 1), (4, 4, 4, 4), (5, NULL, NULL, NULL), (NULL, 7, 1, 2)");
        views.parallelStream().forEach(view -> view.refresh(GROUP_AGGREGATE));

        // One group loses its least value, one its only value that is not NULL, and one all its rows
        lake.run("DELETE FROM t WHERE n IN (1, 3, 5)", "UPDATE t SET k = 4 WHERE n = 7");
        views.parallelStream().forEach(view -> view.refresh(GROUP_AGGREGATE));
    }

    private static String query(List<String> calls)
    {
        String columns = Streams.mapWithIndex(calls.stream(), (call, index) -> call + " AS c" + index).collect(joining(", "));
        return "SELECT k, %s FROM t GROUP BY k".formatted(columns);
    }
}
