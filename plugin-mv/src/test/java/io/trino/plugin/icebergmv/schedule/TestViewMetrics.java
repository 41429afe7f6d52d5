package io.trino.plugin.icebergmv.schedule;

import io.trino.plugin.icebergmv.catalog.BackgroundSession;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.catalog.ViewSurveys;
import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.spi.catalog.CatalogName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.weakref.jmx.MBeanExporter;

import javax.management.Attribute;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;

import static io.trino.plugin.icebergmv.connector.ConnectorServices.service;
import static io.trino.plugin.icebergmv.testing.GlueLake.server;
import static org.assertj.core.api.Assertions.assertThat;

final class TestViewMetrics
{
    @RegisterExtension
    final GlueLake fixture = new GlueLake();

    @Test
    void testOnlyTheChosenViewsAreNamed()
            throws JMException
    {
        Lake lake = fixture.lake().inOneTask();
        String odd = "\"named, =*?\"\"\"";
        lake.run(
                "CREATE MATERIALIZED VIEW named WITH (target_lag = '100ms', refresh_suspended = true) AS SELECT CAST(shop AS integer) AS n FROM sales",
                "CREATE MATERIALIZED VIEW %s AS TABLE sales".formatted(odd),
                "CREATE MATERIALIZED VIEW unnamed AS TABLE sales");
        lake.assertFails("REFRESH MATERIALIZED VIEW named");
        MBeanServer beans = MBeanServerFactory.newMBeanServer();
        NamedViewMetrics named = new NamedViewMetrics(new MetricsConfig().setNamedViews(".*\\.NAMED.*"), new CatalogName("lake"), new MBeanExporter(beans));
        ViewStats stats = new ViewStats(service(server(), Timetable.class), named);
        Runnable poll = () -> {
            ViewSurvey survey = service(server(), ViewSurveys.class).start(service(server(), BackgroundSession.class));
            stats.measure(survey, survey.views(lake.schema()));
        };
        ObjectName all = new ObjectName("trino.plugin.icebergmv.schedule:*");
        ObjectName one = new ObjectName(
                "trino.plugin.icebergmv.schedule:type=ViewMetrics,name=lake_SCHEMA_%1$s_VIEW_named,schema=%1$s,view=named".formatted(lake.schema()));

        poll.run();
        assertThat(beans.queryNames(all, null))
                .extracting(name -> name.getKeyProperty("name").replaceFirst(".*_VIEW_", ""))
                .containsExactlyInAnyOrder("named", "namedU2CUU20UU3DUU2AUU3FUU22U");
        assertThat(beans.getAttributes(one, new String[] {"Stale", "Damaged", "Suspended", "LastRefreshFailed"}).asList())
                .extracting(Attribute::getValue)
                .containsExactly(1, 0, 1, 1);

        lake.run("DELETE FROM sales", "REFRESH MATERIALIZED VIEW named", "DROP MATERIALIZED VIEW " + odd);
        poll.run();
        assertThat(beans.queryNames(all, null)).containsExactly(one);
        assertThat(beans.getAttribute(one, "Stale")).isEqualTo(0);
        assertThat(beans.getAttribute(one, "LastRefreshFailed")).isEqualTo(0);
        named.stop();
        assertThat(beans.queryNames(all, null)).isEmpty();
    }
}
