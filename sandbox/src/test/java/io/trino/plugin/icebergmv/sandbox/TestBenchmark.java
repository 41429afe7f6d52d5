package io.trino.plugin.icebergmv.sandbox;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;

import static org.assertj.core.api.Assertions.assertThat;

final class TestBenchmark
{
    @Test
    void testEverySuiteRunsAtTinyScale(@TempDir Path data)
            throws Exception
    {
        try (RunningCommand benchmark = new RunningCommand(
                "benchmark",
                "--suite=all",
                "--scale=0.01",
                "--views=star",
                "--rounds=1",
                "--warm-up=0",
                "--jit-rounds=0",
                "--refreshes=2",
                "--view-count=5",
                "--data=" + data)) {
            assertThat(benchmark.awaitExit(0))
                    .containsPattern("\\| star .*×.*\\| (GROUP_AGGREGATE|FULL_RECOMPUTE)")
                    .containsSubsequence(
                            "## Refresh, scale 0.01, change a",
                            "## Policies",
                            "## First refresh",
                            "## Reading every column after 2 refreshes",
                            "## Refresh after a one-row INSERT",
                            "## Queries on plain tables",
                            "## Dashboard, scale 0.01, views fresh",
                            "## Dashboard, scale 0.01, after change a",
                            "## 5 views");
        }
    }
}
