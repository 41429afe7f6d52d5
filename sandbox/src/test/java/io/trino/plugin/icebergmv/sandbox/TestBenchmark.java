package io.trino.plugin.icebergmv.sandbox;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Runs every suite but that of the cluster, whose three servers take too long to start.
 */
@Tag("long")
final class TestBenchmark
{
    @TempDir
    Path data;

    @Test
    void testMainSuites()
            throws Exception
    {
        assertThat(runAtTinyScale("refresh,first,overhead,rewrite", "star,filter,aggregate", "--changes=a"))
                .containsPattern("## Refresh, scale[^#]*\\| star .*×.*\\| GROUP_AGGREGATE")
                .containsSubsequence(
                        "## Refresh, scale 0.01, change a",
                        "## First refresh",
                        "## Refresh after a one-row INSERT",
                        "## Dashboard, scale 0.01, views fresh",
                        "## Dashboard, scale 0.01, after change a");
    }

    @Test
    void testOtherSuites()
            throws Exception
    {
        String views = "star,net_of_returns,event_totals,many_columns,string_groups";
        assertThat(runAtTinyScale("policy,aging,plain,bi,advisor,chart,metadata,pipeline,tpcds,history,columns,strings,s3", views, "--changes=a"))
                .containsPattern("\\| star .*×.*\\| GROUP_AGGREGATE *\\| +[1-9]\\d* \\| +[1-9]\\d* \\|")
                .containsPattern("\\| net_of_returns .*×.*\\| GROUP_AGGREGATE")
                .containsPattern("\\| event_totals .*×.*\\| GROUP_AGGREGATE")
                .containsPattern("\\| many_columns .*×.*\\| ROW_BASED")
                .containsPattern("\\| string_groups .*×.*\\| GROUP_AGGREGATE")
                .containsPattern("(?s)xychart-beta.*\\[\"0\\.1%\"].*(\\s+line \\[\\d+\\.\\d+]){3}")
                .containsSubsequence(
                        "## Policies",
                        "## Reading every column after 2 refreshes",
                        "## Queries on plain tables",
                        "## BI tools, scale 0.01",
                        "## Refresh time of star against change size",
                        "## TPC-DS",
                        "## 3 files, scale 0.01: 2 snapshots",
                        "## 6 columns",
                        "## Random strings for keys",
                        "## Advice, scale 0.01",
                        "## Unseen queries, scale 0.01",
                        "## 5 views",
                        "## S3 with 20 ms a request",
                        "## 10 layers");
    }

    @Test
    void testEventsAndFixedCosts()
            throws Exception
    {
        String views = "four_tables,top_items,top_customers,growing_customers,return_ratios,channel_report";
        assertThat(runAtTinyScale("overhead,aggregates,events,tpcds", views, "--changes=a,fixed"))
                .containsPattern("\\| four_tables .*×.*\\| GROUP_AGGREGATE")
                .containsPattern("Planning of 20 aggregates against 2: \\d")
                .containsPattern("\\| key_join .*×.*\\| GROUP_AGGREGATE")
                .containsSubsequence(
                        "## Events, scale 0.01: 0.1% appended",
                        "Geometric mean of 10 Events views",
                        "## Events, scale 0.01: 3,000 entries",
                        "Geometric mean of 5 TPC-DS views");
        assertThat(runAtTinyScale("events", "latest", "--first")).containsPattern("## First refresh of Events[^#]*\\| latest .*×.*\\| FULL_RECOMPUTE");
    }

    @Test
    void testRestartedServers()
            throws Exception
    {
        assertThat(runAtTinyScale("cold,crowd", "star", "--changes=a"))
                .containsPattern("after a restart and 2 queries[^#]*\\| total revenue .*×.*\\| rollup")
                .containsPattern("## Planning with 18 views[^#]*\\| one view answers .*×.*\\| v15");
    }

    private String runAtTinyScale(String suites, String views, String change)
            throws Exception
    {
        try (RunningCommand benchmark = new RunningCommand(
                "benchmark",
                "--suite=" + suites,
                "--scale=0.01",
                "--views=" + views,
                change,
                "--policy=incremental",
                "--rounds=1",
                "--warm-up=0",
                "--max-repeats=2",
                "--jit-rounds=0",
                "--refreshes=2",
                "--view-count=5",
                "--cold-queries=2",
                "--crowd-views=18",
                "--files=3",
                "--snapshots=2",
                "--columns=6",
                "--aggregates=20",
                "--data=" + data)) {
            return benchmark.awaitExit(0);
        }
    }
}
