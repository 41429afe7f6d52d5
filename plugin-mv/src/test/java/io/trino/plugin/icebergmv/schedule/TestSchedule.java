package io.trino.plugin.icebergmv.schedule;

import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.plugin.icebergmv.view.ViewSettings;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

@Tag("quick")
final class TestSchedule
{
    private static final Instant MONDAY = Instant.parse("2024-01-01T00:00:07Z");

    @ParameterizedTest
    @CsvSource(delimiter = '|', ignoreLeadingAndTrailingWhitespace = false, value = {
            "refresh_interval|2h|2024-01-01T02:00:07Z",
            "refresh_interval| 1.5 H |2024-01-01T01:30:07Z",
            "target_lag|1m|2024-01-01T00:00:15Z",
            "refresh_cron|* * * * *|2024-01-01T00:01:00Z",
            "refresh_cron| 0  3\t* * * |2024-01-01T03:00:00Z",
            "refresh_cron|*/20 8-9 * * wed|2024-01-03T08:00:00Z",
            "refresh_cron|0 0 * * 0|2024-01-07T00:00:00Z",
            "refresh_cron|0 0 * * 7|2024-01-07T00:00:00Z",
            "refresh_cron|0 0 15 * 5|2024-01-05T00:00:00Z",
            "refresh_cron|0 0 29 FEB *|2024-02-29T00:00:00Z",
    })
    void testNextLook(String property, String value, Instant expected)
    {
        assertThat(schedule(property, value).nextLook(MONDAY, MONDAY)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', value = {
            "refresh_interval|''",
            "refresh_interval|0s",
            "refresh_interval|-1h",
            "refresh_interval|2",
            "refresh_interval|2 weeks",
            "target_lag|99999999999999999999d",
            "refresh_cron|''", "refresh_cron|0 0 3 * * *", "refresh_cron|60 * * * *", "refresh_cron|*/0 * * * *", "refresh_cron|0 0 30 2 *",
    })
    void testInvalidValueIsNamed(String property, String value)
    {
        assertThatThrownBy(() -> schedule(property, value)).hasMessageStartingWith("Invalid %s '%s'", property, value).hasMessageContaining("such as");
    }

    @Test
    void testMissedTimeCountsOnlyIfTheViewWasStaleByThen()
    {
        Schedule nightly = schedule("refresh_cron", "0 3 * * *");
        Instant noon = Instant.parse("2024-01-01T12:00:00Z");
        assertThat(nightly.callsForRefresh(Freshness.stale("", Instant.parse("2024-01-01T02:00:00Z")), MONDAY, noon)).isTrue();
        assertThat(nightly.callsForRefresh(Freshness.stale("", Instant.parse("2024-01-01T09:00:00Z")), MONDAY, noon)).isFalse();
    }

    private static Schedule schedule(String property, String value)
    {
        Function<String, Optional<String>> setting = name -> Optional.of(value).filter(_ -> name.equals(property));
        return Schedule.of(
                new ViewSettings(
                        RefreshPolicy.AUTO,
                        setting.apply("refresh_interval"),
                        setting.apply("refresh_cron"),
                        setting.apply("target_lag"),
                        true,
                        List.of())).orElseThrow();
    }
}
