package io.trino.plugin.icebergmv.incremental;

import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.Test;

import java.util.Map;

import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static io.trino.plugin.icebergmv.incremental.Technique.ROW_BASED;
import static org.assertj.core.api.Assertions.assertThat;

final class TestSlidingWindow
{
    @Test
    void testRowsEnterAndLeaveWithTheClock()
    {
        // One row for each millisecond of a second, of which the window holds the hundred that follow the clock
        String window = "FROM ticks WHERE (tick - millisecond(now()) + 1000) % 1000 < 100";
        Lake lake = Lake.incremental();
        lake.run(
                "CREATE TABLE ticks AS SELECT tick FROM UNNEST(sequence(0, 999)) t(tick)",
                "CREATE MATERIALIZED VIEW mv AS SELECT tick " + window,
                "REFRESH MATERIALIZED VIEW mv");
        for (int round = 0; round < 4; round++) {
            lake.run("REFRESH MATERIALIZED VIEW mv");
            lake.assertRows(
                    """
                    SELECT technique, count(*), count(DISTINCT tick), count_if((tick - millisecond(start_time) + 1000) % 1000 BETWEEN 1 AND 99)
                    FROM mv, (SELECT * FROM system.mv_refresh_history WHERE schema_name = '${schema}' ORDER BY query_id DESC LIMIT 1)
                    GROUP BY technique""",
                    "ROW_BASED, 100, 100, 99");
        }
    }

    @Test
    void testWindowOverChangingRows()
    {
        Lake lake = Lake.incremental();
        lake.run("CREATE TABLE events AS SELECT n AS id, current_date - n * INTERVAL '10' DAY AS day FROM UNNEST(sequence(0, 4)) t(n)");
        lake.run(
                "CREATE MATERIALIZED VIEW recent AS SELECT id FROM events WHERE day > current_date - INTERVAL '25' DAY",
                "CREATE MATERIALIZED VIEW counted AS SELECT count(*) AS n FROM events WHERE day BETWEEN localtimestamp - INTERVAL '25' DAY AND now()",
                "REFRESH MATERIALIZED VIEW recent",
                "REFRESH MATERIALIZED VIEW counted",
                "UPDATE events SET day = current_date - (4 - id) * INTERVAL '10' DAY WHERE id <> 1",
                "REFRESH MATERIALIZED VIEW recent",
                "REFRESH MATERIALIZED VIEW counted");
        assertThat(ViewSet.lastTechniques(lake)).isEqualTo(Map.of("recent", ROW_BASED.name(), "counted", GROUP_AGGREGATE.name()));
        lake.assertRows("SELECT id, n FROM recent, counted", "1, 4", "2, 4", "3, 4", "4, 4");
    }
}
