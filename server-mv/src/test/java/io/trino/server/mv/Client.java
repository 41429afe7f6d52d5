package io.trino.server.mv;

import com.google.common.collect.ImmutableMultiset;
import com.google.inject.Key;
import io.trino.Session;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.plugin.icebergmv.testing.OneTaskOptimizers;
import io.trino.server.mv.choice.Verdicts.Verdict;
import io.trino.server.mv.report.RewriteLog;
import io.trino.spi.QueryId;
import io.trino.spi.security.Identity;
import io.trino.spi.type.TimeZoneKey;
import io.trino.testing.MaterializedResult;
import io.trino.testing.QueryRunner.MaterializedResultWithPlan;

import java.util.List;
import java.util.Set;

import static io.trino.server.mv.RewriteServer.runner;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Runs statements in one session, and checks answers against the same query with rewrite off.
 */
record Client(Session session)
{
    record Answer(QueryId queryId, MaterializedResult result, List<Verdict> verdicts)
    {
        Set<String> viewsUsed()
        {
            return verdicts.stream().filter(Verdict::used).map(verdict -> verdict.view().getSchemaTableName().getTableName()).collect(toSet());
        }

        void assertSameAs(MaterializedResult expected, String description)
        {
            assertThat(result.getTypes()).as("%s", description).isEqualTo(expected.getTypes());
            assertThat(ImmutableMultiset.copyOf(rows(result))).as("%s", description).isEqualTo(ImmutableMultiset.copyOf(rows(expected)));
        }

        // As text, because the test client's rows compare doubles to five digits only
        static List<String> rows(MaterializedResult result)
        {
            return result.getMaterializedRows().stream().map(row -> row.getFields().toString()).toList();
        }
    }

    static Client inNewSchema(String schema)
    {
        Client client = new Client(Session.builder(LakeQueryRunner.session()).setSchema(schema).setSystemProperty("task_concurrency", "1").build());
        client.run("CREATE SCHEMA " + schema);
        return client;
    }

    Client as(String user)
    {
        return new Client(Session.builder(session).setIdentity(Identity.ofUser(user)).setOriginalIdentity(Identity.ofUser(user)).build());
    }

    Client inZone(String zone)
    {
        return new Client(Session.builder(session).setTimeZoneKey(TimeZoneKey.getTimeZoneKey(zone)).build());
    }

    Client with(String property, String value)
    {
        return new Client(Session.builder(session).setCatalogSessionProperty(session.getCatalog().orElseThrow(), property, value).build());
    }

    Client inOneTask()
    {
        return new Client(OneTaskOptimizers.inOneTask(session));
    }

    MaterializedResult run(String sql)
    {
        return runner().execute(OneTaskOptimizers.sessionFor(sql, session), sql);
    }

    MaterializedResult runOnBaseTables(String sql)
    {
        return with("query_rewrite", "false").inOneTask().run(sql);
    }

    void createView(String name, String query)
    {
        createView(name, "", query);
    }

    void createView(String name, String clauses, String query)
    {
        run("CREATE OR REPLACE MATERIALIZED VIEW %s %s AS %s".formatted(name, clauses, query));
        inOneTask().run("REFRESH MATERIALIZED VIEW " + name);
    }

    Answer ask(String sql)
    {
        MaterializedResultWithPlan result = runner().executeWithPlan(session, sql);
        List<RewriteLog.Entry> entries = runner().getCoordinator().getInstance(Key.get(RewriteLog.class)).entries(result.queryId()::equals);
        return new Answer(result.queryId(), result.result(), entries.stream().map(RewriteLog.Entry::verdict).toList());
    }

    Answer assertUses(String sql, String... views)
    {
        Answer answer = ask(sql);
        assertThat(answer.viewsUsed()).as("%s%n%s", sql, answer.verdicts()).containsExactlyInAnyOrder(views);
        answer.assertSameAs(runOnBaseTables(sql), sql);
        return answer;
    }

    /**
     * For a query with one candidate view.
     */
    void assertUsedAs(String code, String sql)
    {
        Answer answer = ask(sql);
        assertThat(answer.verdicts()).as("%s", sql).singleElement().matches(verdict -> verdict.used() && verdict.code().equals(code), "used as " + code);
        answer.assertSameAs(runOnBaseTables(sql), sql);
    }

    /**
     * For a query with one candidate view.
     */
    Answer assertRejected(String code, String sql)
    {
        Answer answer = ask(sql);
        assertThat(answer.verdicts()).as("%s", sql).singleElement().matches(verdict -> !verdict.used() && verdict.code().equals(code), "rejected as " + code);
        return answer;
    }
}
