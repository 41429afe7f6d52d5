package io.trino.plugin.icebergmv.view;

import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Lake.View;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import static io.trino.plugin.icebergmv.incremental.Technique.APPEND_ONLY;
import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;

final class TestStoredTypes
{
    private static final String EVERY_TYPE =
            """
            SELECT CAST(id AS tinyint) AS tiny, CAST(id AS smallint) AS small, CAST(zone AS char(20)) AS padded, CAST(zone AS varchar(3)) AS short,
                   CAST(at AS timestamp(0)) AS seconds, CAST(at AS timestamp(12)) AS picos, CAST(at AS time(3)) AS clock, CAST(at AS time(9)) AS fine_clock,
                   CAST(at_timezone(instant, '+05:30') AS time(3) with time zone) AS zoned_clock,
                   instant, at_timezone(instant, zone) AS zoned, CAST(at_timezone(instant, zone) AS timestamp(3) with time zone) AS zoned_millis,
                   CAST(at_timezone(instant, zone) AS timestamp(9) with time zone) AS zoned_nanos,
                   at - TIMESTAMP '2020-01-01 00:00:00' AS elapsed, INTERVAL '1' MONTH * id AS months, json_parse(format('{"id": %s}', id)) AS document,
                   CAST(format('10.0.0.%s', id) AS ipaddress) AS address, ARRAY[NULL] AS nothing, ROW(id, CAST(id AS tinyint)) AS anonymous,
                   ARRAY[at_timezone(instant, zone), NULL] AS zoned_list, MAP(ARRAY[CAST(id AS smallint)], ARRAY[CAST('x' AS varchar(1))]) AS lookup
            FROM events
            """;

    private final Lake lake = Lake.incremental();

    @BeforeEach
    void createEvents()
    {
        // New York passes 01:30 twice on this day
        lake.run(
                "CREATE TABLE events (id integer, at timestamp(6), instant timestamp(6) with time zone, zone varchar)",
                """
                INSERT INTO events VALUES
                    (1, TIMESTAMP '2026-11-01 05:30:00.123456', TIMESTAMP '2026-11-01 05:30:00.123456 UTC', 'America/New_York'),
                    (2, TIMESTAMP '1901-02-03 04:05:06.000001', TIMESTAMP '2026-11-01 06:30:00.123456 UTC', 'America/New_York'),
                    (3, NULL, NULL, NULL)
                """);
    }

    @ParameterizedTest
    @ValueSource(strings = {"PARQUET", "ORC", "AVRO"})
    void testEveryTypeIsReadBackExactly(String format)
    {
        View view = lake.createView("mv", "format = '%s'".formatted(format), EVERY_TYPE);
        lake.run("INSERT INTO events VALUES (4, TIMESTAMP '2026-01-01 00:00:00', TIMESTAMP '1969-12-30 23:59:59.999999 UTC', 'UTC')");
        view.refresh(APPEND_ONLY);
        String probe = "SELECT tiny, to_iso8601(zoned), to_iso8601(zoned_nanos) FROM (%s) WHERE tiny < 3 " +
                "AND short = 'Ame' AND padded = 'America/New_York' AND seconds > DATE '1900-01-01'";
        lake.assertSameRows(probe.formatted("TABLE mv"), probe.formatted(EVERY_TYPE));

        lake.run("DELETE FROM events WHERE id = 2", "REFRESH MATERIALIZED VIEW mv");
        lake.assertSameRows("TABLE mv", EVERY_TYPE);
    }

    @Test
    void testOtherEnginesSeeNativeTypesAndNoState()
    {
        String query = "SELECT at_timezone(instant, zone) AS zoned, CAST(id AS tinyint) AS tiny, avg(id) AS mean FROM events GROUP BY 1, 2, zone";
        View view = lake.createView(query);
        lake.assertSameRows("TABLE stock.${schema}.mv", "SELECT instant, id, CAST(id AS double) FROM events");
        lake.assertRows("SELECT DISTINCT array_max(map_keys(value_counts)) FROM \"mv$files\"", "3");

        lake.run(
                "INSERT INTO events VALUES (4, NULL, TIMESTAMP '2026-01-01 00:00:00 UTC', 'Asia/Tokyo')",
                "REFRESH MATERIALIZED VIEW mv",
                "ALTER TABLE stock.${schema}.mv EXECUTE optimize");
        view.assertFresh();
        lake.assertSameRows("TABLE mv", query);
    }

    @Test
    void testViewOnAViewKeepsDeclaredTypes()
    {
        View inner = lake.createView(
                "typed",
                "partitioning = ARRAY['tiny', 'day(zoned)']",
                "SELECT CAST(id AS tinyint) AS tiny, at_timezone(instant, zone) AS zoned FROM events");
        View outer = lake.createView("SELECT timezone_hour(zoned) AS hours, max(tiny) AS tiny FROM typed GROUP BY 1");
        lake.run("INSERT INTO events VALUES (4, NULL, TIMESTAMP '2026-01-01 00:00:00 UTC', 'Asia/Tokyo')");
        inner.refresh(APPEND_ONLY);
        outer.refresh(GROUP_AGGREGATE);
    }
}
