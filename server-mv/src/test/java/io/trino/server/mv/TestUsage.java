package io.trino.server.mv;

import com.google.inject.Key;
import io.opentelemetry.api.trace.Span;
import io.trino.dispatcher.DispatchManager;
import io.trino.execution.QueryState;
import io.trino.server.SessionContext;
import io.trino.server.mv.Client.Answer;
import io.trino.server.mv.report.FinishedQueries;
import io.trino.server.protocol.Slug;
import io.trino.server.testing.TestingTrinoServer;
import io.trino.spi.QueryId;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;

import static io.airlift.concurrent.MoreFutures.getFutureValue;
import static io.trino.testing.assertions.Assert.assertEventually;
import static org.assertj.core.api.Assertions.assertThat;

final class TestUsage
{
    @Test
    void testSavingIsMeasuredWhereTheStatementRanWithoutTheView()
    {
        Client client = Client.inNewSchema("usage_saved").inOneTask();
        client.run("CREATE TABLE lines AS SELECT l_shipmode AS mode, l_comment AS note FROM tpch.tiny.lineitem");
        String costly = "max(sha512(to_utf8(rpad(note, 1000, 'x'))))";
        String query = "SELECT " + costly + " FROM lines WHERE mode = '%s'";
        client.run(query.formatted("AIR"));
        client.createView("by_mode", "SELECT mode, " + costly + " AS digest FROM lines GROUP BY 1");
        String usage = "SELECT used_count, measured_count, cpu_saved > INTERVAL '0' SECOND, costs_more_than_it_saves " +
                "FROM system.runtime.mv_usage WHERE schema_name = 'usage_saved'";
        assertThat(Answer.rows(client.run(usage))).containsExactly("[0, 0, false, true]");

        client.run(query.formatted("RAIL"));
        assertEventually(() -> assertThat(Answer.rows(client.run(usage)).getFirst()).startsWith("[1, 1, true"));

        client.run("SELECT " + costly + " FROM lines");
        client.run("SELECT mode, " + costly + " FROM lines GROUP BY 1");
        assertEventually(() -> assertThat(Answer.rows(client.run(usage))).containsExactly("[3, 1, true, false]"));
    }

    // A query whose client has not fetched the result stays unfinished
    @Test
    void testOnlyQueriesOnOurTablesAreFollowed()
    {
        Client client = Client.inNewSchema("usage_followed").as("admin");
        client.run("CREATE TABLE nations AS TABLE tpch.tiny.nation");
        TestingTrinoServer server = RewriteServer.runner().getCoordinator();
        DispatchManager dispatcher = server.getDispatchManager();
        FinishedQueries finished = server.getInstance(Key.get(FinishedQueries.class));
        Map.of("nations", true, "tpch.tiny.nation", false).forEach((table, isFollowed) -> {
            QueryId id = dispatcher.createQueryId();
            getFutureValue(dispatcher.createQuery(id, Span.getInvalid(), Slug.createNew(), SessionContext.fromSession(client.session()), "TABLE " + table));
            assertEventually(() -> assertThat(dispatcher.getQueryInfo(id).getState()).isIn(QueryState.RUNNING, QueryState.FINISHING));
            assertThat(finished.follows(id)).as(table).isEqualTo(isFollowed);
            dispatcher.cancelQuery(id);
            assertEventually(() -> assertThat(finished.follows(id)).isFalse());
        });
    }

    @Test
    void testViewsWithOtherReadersAreNotCondemned()
    {
        Client client = Client.inNewSchema("usage_readers").inOneTask();
        client.run("CREATE TABLE lines AS SELECT l_shipmode AS mode, l_quantity AS quantity FROM tpch.tiny.lineitem");
        for (String view : List.of("idle", "named", "beneath")) {
            client.createView(view, "WITH (query_rewrite = false)", "SELECT mode, sum(quantity) AS total FROM lines GROUP BY 1");
        }
        client.createView("above", "SELECT sum(total) AS total FROM beneath");
        client.run("TABLE named");
        assertEventually(() -> assertThat(Answer.rows(client.run(
                """
                SELECT view_name, last_read_time IS NOT NULL, dependent_count, costs_more_than_it_saves
                FROM system.runtime.mv_usage WHERE schema_name = 'usage_readers' AND view_name <> 'above'""")))
                .containsExactlyInAnyOrder("[idle, false, 0, true]", "[named, true, 0, null]", "[beneath, false, 1, null]"));
    }
}
