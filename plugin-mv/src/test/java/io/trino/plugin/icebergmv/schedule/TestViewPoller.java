package io.trino.plugin.icebergmv.schedule;

import io.trino.plugin.icebergmv.catalog.BackgroundSession;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.catalog.ViewSurveys;
import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.aws.GlueError;
import io.trino.plugin.icebergmv.testing.aws.GlueFault;
import io.trino.plugin.icebergmv.testing.aws.Injection;
import io.trino.spi.Node;
import io.trino.spi.connector.SchemaTableName;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import java.util.Set;

import static io.trino.plugin.icebergmv.connector.ConnectorServices.service;
import static io.trino.plugin.icebergmv.testing.GlueLake.GLUE;
import static io.trino.plugin.icebergmv.testing.GlueLake.S3;
import static io.trino.plugin.icebergmv.testing.GlueLake.server;
import static io.trino.plugin.icebergmv.testing.aws.GlueCall.callTo;
import static org.assertj.core.api.Assertions.assertThat;

final class TestViewPoller
{
    @RegisterExtension
    final GlueLake fixture = new GlueLake();
    private final Lake lake = fixture.lake();
    private final ViewDirectory directory = service(server(), ViewDirectory.class);
    private final SchemaTableName view = new SchemaTableName(lake.schema(), "totals");

    @BeforeEach
    void createViewThatThisClusterHasNotSeen()
    {
        lake.run("CREATE MATERIALIZED VIEW totals AS TABLE sales");
        directory.remove(view);
    }

    @Test
    void testSchemaThatCannotBeListedHidesNoOther()
    {
        lake.run("CREATE SCHEMA a_${schema}", "CREATE MATERIALIZED VIEW a_${schema}.known AS TABLE sales");
        String failing = "a_" + lake.schema();
        GlueFault fault = GlueFault.fail(new GlueError("FederationSourceException", "The source is down"));
        try (Injection _ = GLUE.inject(
                callTo("GetTables").and(call -> call.request().path("DatabaseName").asText().equals(failing)),
                Integer.MAX_VALUE,
                fault)) {
            assertThat(poller().poll()).isFalse();
            assertThat(directory.views()).containsKeys(view, new SchemaTableName(failing, "known"));
        }
        finally {
            lake.run("DROP SCHEMA a_${schema} CASCADE");
        }
    }

    @Test
    void testOnlyTheChosenSchemasAreListed()
    {
        assertThat(GLUE.callsDuring(poller("another")::poll)).doesNotContain("GetTables");
        assertThat(poller("another", lake.schema()).poll()).isTrue();
        assertThat(directory.views()).containsKey(view);
    }

    @Test
    void testUnreadableTableIsTriedEverMoreRarely()
    {
        String directoryOfTable = "lake/%s/denied/".formatted(lake.schema());
        GlueLake.pointAt(lake, "sales", "s3://%smetadata/00000-a.metadata.json".formatted(directoryOfTable));
        S3.deny(request -> request.path().startsWith(directoryOfTable) && !request.operation().equals("LIST"));

        ViewPoller poller = poller(lake.schema());
        int attempts = 0;
        for (int poll = 0; poll < 20; poll++) {
            int before = S3.requests("s3://" + directoryOfTable).size();
            poller.poll();
            attempts += S3.requests("s3://" + directoryOfTable).size() > before ? 1 : 0;
        }
        assertThat(attempts).isBetween(3, 6);
        lake.run("CALL system.unregister_table('${schema}', 'sales')");
    }

    private static ViewPoller poller(String... schemas)
    {
        return new ViewPoller(
                new SchedulerConfig().setPolledSchemas(Set.of(schemas)),
                service(server(), Node.class),
                service(server(), ViewSurveys.class),
                service(server(), BackgroundSession.class),
                service(server(), ViewStats.class));
    }
}
