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
            "refresh_interval|5 minutes|2024-01-01T00:05:07Z",
            "refresh_interval|90 SECONDS|2024-01-01T00:01:37Z",
            "refresh_interval|1 hour 30 min|2024-01-01T01:30:07Z",
            "refresh_interval|1h30m|2024-01-01T01:30:07Z",
            "refresh_interval|2 weeks, 1 Day and\u00A0.5 hr|2024-01-16T00:30:07Z",
            "refresh_cron|0 3 * * * asia/kolkata|2024-01-01T21:30:00Z",
            "refresh_cron|CRON_TZ=America/New_York 0 3 * * *|2024-01-01T08:00:00Z",
            "refresh_cron|0 3 * * * +02:00|2024-01-01T01:00:00Z",
            "refresh_cron|0 3 4 7 * America/New_York|2024-07-04T07:00:00Z",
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
            "refresh_interval|2 months",
            "refresh_interval|1 hour 30",
            "refresh_interval|and 1 hour",
            "refresh_interval|1,5 h",
            "refresh_interval|DOWNSTREAM",
            "refresh_cron|0 3 * * * Mars/Olympus",
            "target_lag|99999999999999999999d",
            "refresh_cron|''", "refresh_cron|0 0 3 * * *", "refresh_cron|60 * * * *", "refresh_cron|*/0 * * * *", "refresh_cron|0 0 30 2 *",
    })
    void testInvalidValueIsNamed(String property, String value)
    {
        assertThatThrownBy(() -> schedule(property, value)).hasMessageStartingWith("Invalid %s '%s'", property, value).hasMessageContaining("such as");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', value = {
            "30 2 * * * America/New_York|2024-03-09T07:30:00Z|2024-03-10T07:00:00Z|2024-03-11T06:30:00Z",
            "0 3 * * * America/New_York|2024-03-09T08:00:00Z|2024-03-10T07:00:00Z|2024-03-11T07:00:00Z",
            "30 * * * * America/New_York|2024-03-10T06:30:00Z|2024-03-10T07:30:00Z|2024-03-10T08:30:00Z",
            "30 1 * * * America/New_York|2024-11-02T05:30:00Z|2024-11-03T05:30:00Z|2024-11-04T06:30:00Z",
            "0 1 * * * America/New_York|2024-11-02T05:00:00Z|2024-11-03T05:00:00Z|2024-11-04T06:00:00Z",
            "0 2 * * * America/New_York|2024-11-02T06:00:00Z|2024-11-03T07:00:00Z|2024-11-04T07:00:00Z",
            "0 * * * * America/New_York|2024-11-03T05:00:00Z|2024-11-03T06:00:00Z|2024-11-03T07:00:00Z",
            "0 0 * * * America/Santiago|2024-09-07T04:00:00Z|2024-09-08T04:00:00Z|2024-09-09T03:00:00Z",
            "15 2 * * * Australia/Lord_Howe|2024-10-04T15:45:00Z|2024-10-05T15:30:00Z|2024-10-06T15:15:00Z",
    })
    void testCronAcrossAChangeOfTheClocks(String cron, Instant first, Instant second, Instant third)
    {
        Schedule schedule = schedule("refresh_cron", cron);
        assertThat(schedule.nextLook(first, first)).isEqualTo(second);
        assertThat(schedule.nextLook(first, second.minusMillis(1))).isEqualTo(second);
        assertThat(schedule.nextLook(first, second)).isEqualTo(third);
    }

    @Test
    void testLongestWaitSpansTheHoursWhenACronRests()
    {
        assertThat(schedule("refresh_cron", "* 9-17 * * 1-5").longestWait().toHours()).isEqualTo(63);
        assertThat(schedule("refresh_cron", "*/5 * * * *").longestWait().toMinutes()).isEqualTo(5);
    }

    @Test
    void testDownstreamHasNoTimesOfItsOwn()
    {
        Schedule schedule = schedule("target_lag", " DownStream\n");
        assertThat(schedule.isDownstream()).isTrue();
        assertThat(schedule.hasOwnTimes()).isFalse();
        assertThat(schedule("target_lag", "1 minute").isDownstream()).isFalse();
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
                        false,
                        true,
                        List.of())).orElseThrow();
    }
}
