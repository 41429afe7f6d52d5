package io.trino.plugin.icebergmv.maintain;

import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.maintain.CostModel.Work;
import io.trino.plugin.icebergmv.view.RefreshHistory;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.RefreshRecord.Estimate;
import io.trino.plugin.icebergmv.view.StoredFormat;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

import static io.trino.plugin.icebergmv.incremental.Technique.FULL_RECOMPUTE;
import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static org.assertj.core.api.Assertions.assertThat;

@Tag("quick")
final class TestCostModel
{
    private static final Work FULL = new Work(8_000_000, 0, 0);
    private static final Work MOSTLY_SEARCHING = new Work(10_000_000, 7_000_000, 0);

    @Test
    void testSearchingIsCheapOnlyBesideExpensiveOperators()
    {
        assertThat(prefersIncremental(MOSTLY_SEARCHING, past(FULL_RECOMPUTE, 4000))).isTrue();
        assertThat(prefersIncremental(MOSTLY_SEARCHING, past(FULL_RECOMPUTE, 800))).isFalse();
        assertThat(prefersIncremental(new Work(10_000_000, 0, 0), past(FULL_RECOMPUTE, 4000))).isFalse();
    }

    @Test
    void testWayThatNarrowlyLostItsFirstRunGetsASecond()
    {
        RefreshRecord full = past(FULL_RECOMPUTE, 4000);
        RefreshRecord slightlySlower = past(GROUP_AGGREGATE, 4400);
        assertThat(prefersIncremental(MOSTLY_SEARCHING, full, slightlySlower, full)).isTrue();
        assertThat(prefersIncremental(MOSTLY_SEARCHING, full, slightlySlower, full, slightlySlower)).isFalse();
        assertThat(prefersIncremental(MOSTLY_SEARCHING, full, past(GROUP_AGGREGATE, 6000), full)).isFalse();
    }

    private static boolean prefersIncremental(Work incremental, RefreshRecord... refreshes)
    {
        RefreshHistory history = new RefreshHistory(StoredFormat.VERSION, List.of(refreshes));
        Estimate full = CostModel.fullEstimate(FULL, history);
        return CostModel.incrementalEstimate(incremental, full, history).millis() < full.millis();
    }

    private static RefreshRecord past(Technique technique, long millis)
    {
        return new RefreshRecord(
                new RefreshRecord.Start("query", "user", RefreshRecord.Trigger.MANUAL, 0),
                RefreshRecord.State.SUCCEEDED,
                Optional.of(technique),
                Optional.empty(),
                Optional.empty(),
                new RefreshRecord.Estimates(Optional.of(new Estimate(FULL.total(), 0)), Optional.of(new Estimate(MOSTLY_SEARCHING.total(), 0))),
                new RefreshRecord.Result(OptionalLong.of(millis), OptionalLong.empty(), OptionalLong.empty(), Map.of(), RefreshRecord.Cost.UNKNOWN));
    }
}
