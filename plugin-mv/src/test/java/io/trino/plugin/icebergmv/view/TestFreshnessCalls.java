package io.trino.plugin.icebergmv.view;

import io.trino.plugin.icebergmv.catalog.BackgroundSession;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.catalog.ViewSurveys;
import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.spi.connector.SchemaTableName;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

import static io.trino.plugin.icebergmv.connector.ConnectorServices.service;
import static io.trino.plugin.icebergmv.testing.GlueLake.GLUE;
import static io.trino.plugin.icebergmv.testing.GlueLake.server;
import static org.assertj.core.api.Assertions.assertThat;

@Tag("quick")
final class TestFreshnessCalls
{
    @RegisterExtension
    final GlueLake fixture = new GlueLake();
    private final Lake lake = fixture.lake();

    @Test
    void testViewUnderALogicalViewCostsWhatATableDoes()
    {
        lake.createView("SELECT shop FROM sales");
        lake.run("CREATE VIEW over_view AS SELECT shop FROM mv", "CREATE VIEW over_table AS SELECT shop FROM sales");
        assertThat(GLUE.callsDuring(() -> lake.run("SELECT * FROM over_view, over_table")).count("GetTable"))
                .isEqualTo(2 * GLUE.callsDuring(() -> lake.run("SELECT * FROM over_table")).count("GetTable"));
    }

    // In the background, an analysis would load the sources again
    @Test
    void testOwnerWhoReadsThroughADefinerNeedsNoAnalysis()
    {
        lake.run("CREATE VIEW shops AS SELECT shop FROM sales");
        lake.as("no_sales").run("CREATE MATERIALIZED VIEW mv AS SELECT shop FROM shops", "REFRESH MATERIALIZED VIEW mv");
        ViewSurvey survey = service(server(), ViewSurveys.class).start(service(server(), BackgroundSession.class));
        ViewEntry view = survey.view(new SchemaTableName(lake.schema(), "mv")).orElseThrow();
        assertThat(survey.table(new SchemaTableName(lake.schema(), "sales"))).isPresent();
        assertThat(survey.logicalView(new SchemaTableName(lake.schema(), "shops"))).isPresent();

        assertThat(GLUE.callsDuring(() -> assertThat(survey.freshness(view)).isEqualTo(Freshness.FRESH))).isEmpty();
    }
}
