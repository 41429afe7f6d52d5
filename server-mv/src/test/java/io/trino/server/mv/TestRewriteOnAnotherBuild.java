package io.trino.server.mv;

import io.trino.Session;
import io.trino.plugin.icebergmv.ExtraCatalogs;
import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.Test;

import static com.google.inject.util.Modules.EMPTY_MODULE;
import static io.trino.server.mv.RewriteServer.runner;
import static org.assertj.core.api.Assertions.assertThat;

final class TestRewriteOnAnotherBuild
{
    @Test
    void testNoViewIsOffered()
    {
        String query = "SELECT x, count(*) AS n FROM t GROUP BY x";
        ExtraCatalogs catalogs = new ExtraCatalogs(runner());
        Lake lake = new Lake(runner(), catalogs.add(EMPTY_MODULE));
        lake.run("CREATE TABLE t AS SELECT 1 AS x");
        lake.createView("mv", "", query);
        assertThat(new Client(lake.session()).ask(query).verdicts()).isNotEmpty();

        Client client = new Client(Session.builder(lake.session()).setCatalog(catalogs.addOnAnotherBuild()).build());
        // Now the catalog is sure to know of the view
        client.run("SELECT * FROM information_schema.columns WHERE table_schema = current_schema");
        Client.Answer answer = client.ask(query);
        assertThat(answer.verdicts()).isEmpty();
        answer.assertSameAs(lake.query(query), query);
    }
}
