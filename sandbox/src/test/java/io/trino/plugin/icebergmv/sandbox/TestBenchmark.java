package io.trino.plugin.icebergmv.sandbox;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;

import static org.assertj.core.api.Assertions.assertThat;

final class TestBenchmark
{
    // All but the cluster suite, whose three servers take too long to start
    @Test
    void testSuitesRunAtTinyScale(@TempDir Path data)
            throws Exception
    {
        try (RunningCommand benchmark = new RunningCommand(
                "benchmark",
                "--suite=refresh,policy,first,aging,overhead,plain,rewrite,chart,metadata,tpcds,history,columns,strings,s3",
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
            assertThat(benchmark.awaitExit(0))
                    .containsPattern("## Refresh, scale[^#]*\\| star .*×.*\\| GROUP_AGGREGATE")
                    .containsPattern("\\| star .*×.*\\| GROUP_AGGREGATE *\\| +[1-9]\\d* \\| +[1-9]\\d* \\|")
                    .containsPattern("\\| net_of_returns .*×.*\\| GROUP_AGGREGATE")
                    .containsPattern("\\| event_totals .*×.*\\| GROUP_AGGREGATE")
                    .containsPattern("\\| many_columns .*×.*\\| ROW_BASED")
                    .containsPattern("\\| string_groups .*×.*\\| GROUP_AGGREGATE")
                    .containsPattern("(?s)xychart-beta.*\\[\"0\\.1%\"].*(\\s+line \\[\\d+\\.\\d+]){3}")
                    .containsSubsequence(
                            "## Refresh, scale 0.01, change a",
                            "## Policies",
                            "## First refresh",
                            "## Reading every column after 2 refreshes",
                            "## Refresh after a one-row INSERT",
                            "## Queries on plain tables",
                            "## Dashboard, scale 0.01, views fresh",
                            "## Dashboard, scale 0.01, after change a",
                            "## Refresh time of star against change size",
                            "## TPC-DS",
                            "## 3 files, scale 0.01: 2 snapshots",
                            "## 6 columns",
                            "## Random strings for keys",
                            "## 5 views",
                            "## S3 with 20 ms a request");
        }
    }
}
