package io.trino.plugin.icebergmv.sandbox;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Runs every suite but that of the cluster, whose three servers take too long to start.
 */
final class TestBenchmark
{
    @TempDir
    Path data;

    @Test
    void testMainSuites()
            throws Exception
    {
        assertThat(runAtTinyScale("refresh,first,overhead,rewrite"))
                .containsPattern("## Refresh, scale[^#]*\\| star .*×.*\\| GROUP_AGGREGATE")
                .containsSubsequence(
                        "## Refresh, scale 0.01, change a",
                        "## First refresh",
                        "## Refresh after a one-row INSERT",
                        "## Dashboard, scale 0.01, views fresh",
                        "## Dashboard, scale 0.01, after change a");
    }

    @Test
    @Tag("long")
    void testOtherSuites()
            throws Exception
    {
        assertThat(runAtTinyScale("policy,aging,plain,chart,metadata,tpcds,history,columns,strings,s3"))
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
                        "## Refresh time of star against change size",
                        "## TPC-DS",
                        "## 3 files, scale 0.01: 2 snapshots",
                        "## 6 columns",
                        "## Random strings for keys",
                        "## 5 views",
                        "## S3 with 20 ms a request");
    }

    private String runAtTinyScale(String suites)
            throws Exception
    {
        try (RunningCommand benchmark = new RunningCommand(
                "benchmark",
                "--suite=" + suites,
                "--scale=0.01",
                "--views=star,net_of_returns,event_totals,many_columns,string_groups",
                "--changes=a",
                "--policy=incremental",
                "--rounds=1",
                "--warm-up=0",
                "--max-repeats=2",
                "--jit-rounds=0",
                "--refreshes=2",
                "--view-count=5",
                "--files=3",
                "--snapshots=2",
                "--columns=6",
                "--data=" + data)) {
            return benchmark.awaitExit(0);
        }
    }
}
