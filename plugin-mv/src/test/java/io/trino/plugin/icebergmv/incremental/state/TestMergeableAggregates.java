package io.trino.plugin.icebergmv.incremental.state;

import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import com.google.common.collect.Streams;
import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.Test;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

final class TestMergeableAggregates
{
    // By entry of MergeableAggregates, calls over the bigint n, the decimal d, the double f and the text s. Ties have the same values
    private static final ListMultimap<String, String> CASES = ImmutableListMultimap.<String, String>builder()
            .putAll("count", "count(*)", "count(n)")
            .putAll("count_if", "count_if(n > 2)")
            .putAll("sum", "sum(n) FILTER (WHERE d > 0)", "sum(d)", "sum(f)", "sum(CAST(f AS real)) FILTER (WHERE n > 1)")
            .putAll("avg", "avg(n)", "avg(d)", "avg(f)", "avg(CAST(f AS real))")
            .putAll("geometric_mean", "round(geometric_mean(f), 9)", "round(geometric_mean(n), 9)")
            .putAll("variance", "round(variance(f), 9)", "round(var_samp(n), 9)")
            .putAll("var_pop", "round(var_pop(d), 9)")
            .putAll("stddev", "round(stddev(f), 9)", "round(stddev_samp(n) FILTER (WHERE d > 0), 9)")
            .putAll("stddev_pop", "round(stddev_pop(f), 9)")
            .putAll("covar_samp", "round(covar_samp(f, nullif(n, 6)), 9)")
            .putAll("covar_pop", "round(covar_pop(CAST(f AS real), CAST(n AS real)), 3)")
            .putAll("corr", "round(corr(f, n), 9)")
            .putAll("regr_slope", "round(regr_slope(f, n), 9)")
            .putAll("regr_intercept", "round(regr_intercept(f, n), 9)")
            .putAll("min", "min(n)", "bool_and(n > 1)", "min(s)", "min(f, 2)")
            .putAll("max", "max(d)", "bool_or(n > 4)", "max(s) FILTER (WHERE n > 1)", "max(n, 3)")
            .putAll("min_by", "min_by(s, n)", "min_by(n, f, 2)")
            .putAll("max_by", "max_by(s, f)", "max_by(d, f)", "max(f)", "max_by(n, ROW(n > 2, f))")
            .putAll("any_value", "any_value(k)", "arbitrary(s) IS NULL")
            .putAll("approx_distinct", "approx_distinct(s)", "approx_distinct(n, 0.1)")
            .putAll("approx_set", "CAST(approx_set(n) AS varbinary)", "CAST(approx_set(s) AS varbinary)", "CAST(approx_set(f) AS varbinary)")
            .putAll(
                    "approx_percentile",
                    "approx_percentile(f, 0.5)",
                    "approx_percentile(n, ARRAY[0.9, 0.1])",
                    "approx_percentile(CAST(f AS real), 2, 0.7)",
                    "approx_percentile(d, 0.5)")
            .putAll("tdigest_agg", "value_at_quantile(tdigest_agg(f), 0.5)", "value_at_quantile(tdigest_agg(f, n), 0.9)")
            .putAll("merge", "cardinality(merge(CAST(set_of_n AS HyperLogLog)))", "value_at_quantile(merge(CAST(digest_of_f AS tdigest)), 0.5)")
            .build();

    private static final Set<String> SKETCHES = Set.of("approx_distinct", "approx_set", "approx_percentile", "tdigest_agg", "merge");
    private static final int UNCHANGED_ROWS = 500;

    @Test
    void testEachEntryHasACase()
    {
        assertThat(CASES.keySet()).isEqualTo(MergeableAggregates.names());
    }

    // A group that one function has recomputed would hide a wrong formula of another, so reading the sources counts as a failure
    @Test
    void testChangesAreMerged()
    {
        Lake lake = pruningSources();
        lake.run("CREATE TABLE t (k integer, n bigint, d decimal(10, 2), f double, s varchar, set_of_n varbinary, digest_of_f varbinary)");
        lake.run("INSERT INTO t (k) SELECT n %% 5 FROM UNNEST(sequence(1, %s)) AS numbers (n)".formatted(UNCHANGED_ROWS));
        lake.run(insert("(1, 1, 1.25, 0.5, 'a'), (1, 6, 2, 2, 'b'), (1, 8, 9, 3, ''), (2, 3, -1, 4, 'c'), (6, 5, 7, 1, 'd'), (NULL, 2, 3, 8, NULL)"));
        Lake.View exact = lake.createView("exact", "", query(Multimaps.filterKeys(CASES, name -> !SKETCHES.contains(name)).values()));
        Lake.View sketches = lake.createView("sketches", "", query(Multimaps.filterKeys(CASES, SKETCHES::contains).values()));

        lake.run(insert("(1, 6, 0.01, 1, 'b'), (4, 4, 4, 4, 'e'), (5, NULL, NULL, NULL, NULL), (NULL, 7, 1, 2, 'f')"));
        Stream.of(exact, sketches).parallel().forEach(TestMergeableAggregates::refreshWithoutSources);

        // One group loses its least value, one its only value that is not NULL, and one all its rows
        lake.run("DELETE FROM t WHERE n IN (1, 3, 5)", "UPDATE t SET k = 4 WHERE n = 7");
        refreshWithoutSources(exact);
        sketches.refresh(GROUP_AGGREGATE);
    }

    @Test
    void testAwkwardFloatsComeAndGo()
    {
        Lake lake = Lake.incremental().inOneTask();
        lake.run("""
                 CREATE TABLE t AS SELECT * FROM (VALUES
                     (1, 1, 1e0), (1, 2, nan()), (2, 1, 1e0), (2, 2, infinity()), (2, 3, -infinity()), (3, 1, -0e0), (3, 3, 0e0), (4, 1, 0.1e0), (4, 2, 1e300),
                     (5, 1, 1e308), (5, 2, 1e308), (6, 1, 4.9e-324), (6, 2, 4.9e-324), (7, 1, 0.1e0), (7, 2, 0.1e0), (7, 3, 7e0), (8, 1, NULL), (8, 3, 1e0))
                     AS t (k, step, f)""");
        // Whether Trino's variance of one huge value is zero or NaN depends on its plan
        Lake.View view = lake.createView("""
                                         SELECT k, sum(f) AS total, avg(f) AS mean, min(f) + 0 AS least, max(f) + 0 AS greatest,
                                             var_samp(IF(k NOT IN (4, 5), f)) IS NULL AS no_variance, stddev_pop(IF(k NOT IN (4, 5, 7), f)) AS deviation,
                                             corr(f, step) FILTER (WHERE k < 4) AS correlation, covar_pop(f, step) FILTER (WHERE k < 4) AS covariance
                                         FROM t GROUP BY k""");
        for (int step = 3; step > 1; step--) {
            lake.run("DELETE FROM t WHERE step = " + step);
            view.refresh(GROUP_AGGREGATE);
        }
    }

    @Test
    void testRunnersUpRefillAndRunOut()
    {
        Lake lake = pruningSources();
        lake.run("CREATE TABLE t AS SELECT n % 2 AS k, n, n / 400 AS often FROM UNNEST(sequence(0, 999)) AS numbers (n)");
        Lake.View view = lake.createView("SELECT k, min(often) AS often, max(n) AS n, max_by(-n, n) AS negated FROM t GROUP BY k");
        Lake.View total = lake.createView("total", "", "SELECT max(n) AS n, approx_distinct(n) AS approximate FROM t");

        lake.run("DELETE FROM t WHERE n >= 992 OR n < 40");
        refreshWithoutSources(view);
        lake.run("INSERT INTO t SELECT n % 2, n, 0 FROM UNNEST(sequence(2000, 2007)) AS numbers (n)", "DELETE FROM t WHERE n BETWEEN 980 AND 991");
        refreshWithoutSources(view);
        lake.run("DELETE FROM t WHERE n >= 2000 AND k = 1");
        view.refresh(GROUP_AGGREGATE);
        lake.run("DELETE FROM t");
        total.refresh(GROUP_AGGREGATE);
        lake.run("INSERT INTO t VALUES (1, 1, 1)");
        total.refresh(GROUP_AGGREGATE);
    }

    @Test
    void testSpuriousRowsNeitherWinNorFail()
    {
        Lake lake = Lake.incremental().inOneTask();
        lake.set("incremental_passes_enabled", "false");
        lake.run("CREATE TABLE l AS SELECT * FROM (VALUES (1, 1e0), (2, 2e0)) AS l (k, a)");
        lake.run("CREATE TABLE r AS SELECT * FROM (VALUES (1, 1e0), (2, 0e0)) AS r (k, b)");
        Lake.View winners = lake.createView("winners", "", "SELECT max(b / a) AS best, min(a) AS least, sum(b / a) AS total FROM l JOIN r USING (k)");
        Lake.View median = lake.createView("median", "", "SELECT approx_percentile(b / a, 0.5) AS median FROM l JOIN r USING (k)");
        lake.run("INSERT INTO l VALUES (1, 0e0)", "DELETE FROM r WHERE k = 1");
        winners.refresh(GROUP_AGGREGATE);
        median.refresh(GROUP_AGGREGATE);
    }

    @Test
    void testSketchesAsColumns()
    {
        Lake lake = Lake.incremental().inOneTask();
        lake.run(
                "CREATE TABLE t AS SELECT * FROM (VALUES (1, 1), (1, 2), (2, 3)) AS t (k, n)",
                "CREATE MATERIALIZED VIEW mv WHEN STALE FAIL AS SELECT k, approx_set(n) AS s, tdigest_agg(n) AS d FROM t GROUP BY k",
                "REFRESH MATERIALIZED VIEW mv");
        for (boolean small : List.of(false, true)) {
            lake.setViewsSmall(small);
            lake.run("DELETE FROM t WHERE n = " + (small ? 3 : 1), "INSERT INTO t VALUES (2, 4), (3, 5)", "REFRESH MATERIALIZED VIEW mv");
            lake.view("mv", "").assertHistory("technique", GROUP_AGGREGATE.name());
            lake.assertSameRows("SELECT k, cardinality(s), value_at_quantile(d, 1) FROM mv", "SELECT k, count(DISTINCT n), max(n) * 1e0 FROM t GROUP BY k");
        }
    }

    @Test
    void testWideChangeIsJoinedToAllGroups()
    {
        Lake lake = Lake.incremental().inOneTask();
        lake.setViewsSmall(true);
        lake.run("CREATE TABLE t (k integer, n bigint, d decimal(10, 2), f double, s varchar, set_of_n varbinary, digest_of_f varbinary)");
        lake.run(insert("(1, 1, 1.25, 0.5, 'a'), (1, 6, 2, 2, 'b'), (2, 3, -1, 4, 'c'), (6, 5, 7, 1, 'd'), (6, 8, 9, 3, ''), (NULL, 2, 3, 8, NULL)"));
        List<String> sums = IntStream.range(0, 101).mapToObj("sum(n + %s)"::formatted).toList();
        Lake.View groups = lake.createView("grouped", "", query(Stream.concat(CASES.values().stream(), sums.stream()).toList()));
        Lake.View total = lake.createView("total", "", query(sums).replace("SELECT k,", "SELECT").replace(" GROUP BY k", ""));

        // One group stays as it is, and the others change, go and come
        lake.run("DELETE FROM t WHERE n IN (1, 3)", insert("(3, 4, 4, 4, 'e'), (NULL, 7, 1, 2, 'f')"));
        groups.refresh(GROUP_AGGREGATE);
        total.refresh(GROUP_AGGREGATE);
    }

    @Test
    void testFormsThatCannotBeMergedIntoAreRecomputed()
    {
        Lake lake = Lake.incremental().inOneTask();
        lake.run("CREATE TABLE t (k integer, n bigint, f double)");
        for (String call : List.of("max_by(n, f ORDER BY n)", "max(n, k)", "max(DISTINCT n, 2)", "approx_percentile(f, k / 10e0)", "corr(DISTINCT f, n)")) {
            lake.assertRows("SELECT technique FROM TABLE(system.explain_mv('%s', '${schema}'))".formatted(query(List.of(call))), "GENERIC_AGGREGATE");
        }
    }

    // In one task, a scan does not wait to hear that no group is lost
    private static Lake pruningSources()
    {
        Lake lake = Lake.incremental();
        lake.spareStages();
        return lake;
    }

    private static void refreshWithoutSources(Lake.View view)
    {
        assertThat(view.refreshCountingRows(GROUP_AGGREGATE)).isLessThan(UNCHANGED_ROWS / 2);
    }

    private static String insert(String rows)
    {
        return """
               INSERT INTO t SELECT k, n, d, f, s, CAST(approx_set(n) AS varbinary), CAST(tdigest_agg(f) AS varbinary)
               FROM (VALUES %s) AS t (k, n, d, f, s) GROUP BY 1, 2, 3, 4, 5""".formatted(rows);
    }

    private static String query(Collection<String> calls)
    {
        String columns = Streams.mapWithIndex(calls.stream(), (call, index) -> call + " AS c" + index).collect(joining(", "));
        return "SELECT k, %s FROM t GROUP BY k".formatted(columns);
    }
}
