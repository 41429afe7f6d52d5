package io.trino.server.mv;

import io.trino.testing.MaterializedRow;

import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * A star for the advisor, and a user who sees only their own queries on it.
 */
final class Trips
{
    static final int ROWS = 12_000;

    private final Client client;

    record Advised(String name, String query, String statement, long queryCount, long estimatedRows) {}

    Trips(String schema)
    {
        client = Client.inNewSchema(schema).as("advised_" + schema).inOneTask();
        client.run("""
                CREATE TABLE trips AS
                SELECT n AS id, n %% 20 AS zone, n %% 3 AS firm, element_at(ARRAY['gold', 'blue', 'none'], n %% 7 %% 3 + 1) AS tier, n %% 40 AS driver,
                    CAST(n %% 997 / 10.0 AS decimal(10, 2)) AS fare, CAST(n %% 9 / 100.0 AS decimal(4, 2)) AS discount, CAST(n %% 5 AS integer) AS riders,
                    date_add('minute', n * 11, TIMESTAMP '2025-01-01 00:00:00.000000') AS started, date_add('day', n %% 60, DATE '2025-01-01') AS booked
                FROM (SELECT sequential_number AS n FROM TABLE(sequence(1, %s)))""".formatted(ROWS));
        client.run("CREATE TABLE zones AS SELECT n AS zone, 'district ' || CAST(n % 4 AS varchar) AS district FROM UNNEST(sequence(0, 19)) t(n)");
        client.run("CREATE TABLE firms AS SELECT n AS firm, 'firm ' || CAST(n AS varchar) AS name FROM UNNEST(sequence(0, 1)) t(n)");
    }

    Client client()
    {
        return client;
    }

    /**
     * As a user whose workload is apart from any other's.
     */
    Client as(String user)
    {
        return client.as("advised_" + user);
    }

    static List<Advised> advice(Client user)
    {
        return user.run("SELECT view_name, view_query, create_statement, query_count, estimated_rows FROM system.runtime.mv_recommendations ORDER BY rank")
                .getMaterializedRows().stream()
                .map(MaterializedRow::getFields)
                .map(row -> new Advised((String) row.get(0), (String) row.get(1), (String) row.get(2), (long) row.get(3), (long) row.get(4)))
                .toList();
    }

    static List<String> column(Client user, String sql)
    {
        return user.run(sql).getOnlyColumn().map(String::valueOf).toList();
    }

    static List<String> omissions(Client user)
    {
        return column(user, "SELECT reason_code || ': ' || shape || ': ' || reason FROM system.runtime.mv_unadvised JOIN system.runtime.mv_workload USING (shape_id)");
    }

    /**
     * Creates the advised views, and drops them after the check.
     */
    static void withViews(Client user, List<Advised> views, Runnable check)
    {
        try {
            for (Advised view : views) {
                user.run(view.statement());
                user.run("REFRESH MATERIALIZED VIEW " + view.name());
            }
            check.run();
        }
        finally {
            views.forEach(view -> user.run("DROP MATERIALIZED VIEW IF EXISTS " + view.name()));
        }
    }

    static void assertAnswered(Client user, String sql)
    {
        Client.Answer answer = user.ask(sql);
        assertThat(answer.viewsUsed()).as("%s%n%s", sql, answer.verdicts()).isNotEmpty();
        answer.assertSameAs(user.runOnBaseTables(sql), sql);
    }
}
