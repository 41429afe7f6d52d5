package io.trino.server.mv;

import io.trino.Session;
import io.trino.plugin.icebergmv.aws.RestCatalogServer;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.plugin.icebergmv.testing.aws.S3StandIn;
import org.junit.jupiter.api.Test;

import java.io.IOException;

import static io.trino.server.mv.RewriteServer.runner;

final class TestRewriteOnRestCatalog
{
    @Test
    void testViewAnswersAQueryOnItsSource()
            throws IOException
    {
        runner().createCatalog("rest", "iceberg_mv", new RestCatalogServer(new S3StandIn(), false).catalogProperties());
        Client client = new Client(Session.builder(LakeQueryRunner.session()).setCatalog("rest").setSchema("on_rest").build());
        client.run("CREATE SCHEMA on_rest");
        client.run("CREATE TABLE sales (shop, qty) AS VALUES (1, 10), (1, 20), (2, 30)");
        client.createView("mv", "SELECT shop, sum(qty) AS total FROM sales GROUP BY shop");

        client.assertUsedAs("FRESH", "SELECT sum(qty) FROM sales");
    }
}
