package io.trino.server.mv;

import org.junit.jupiter.api.Test;

import java.util.concurrent.atomic.AtomicInteger;

import static io.trino.server.mv.RewriteServer.runner;
import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;

final class TestOwnerChecks
{
    private static final String OWNER = "counted_owner";

    @Test
    void testQueryAsksAboutTheOwnerOnce()
    {
        Client client = Client.inNewSchema("owner_checks");
        client.run("CREATE TABLE sales AS SELECT x % 10 AS shop, x AS amount FROM UNNEST(sequence(1, 100)) t(x)");
        String query = "SELECT shop, sum(amount) AS total FROM sales GROUP BY shop";
        client.as(OWNER).createView("mv", query);
        client.assertUses(query, "mv");

        AtomicInteger checks = new AtomicInteger();
        runner().getAccessControl().denyIdentityTable((identity, _) -> {
            checks.addAndGet(identity.getUser().equals(OWNER) ? 1 : 0);
            return true;
        });
        try {
            client.assertUses(query, "mv");
            int forOneOpening = checks.getAndSet(0);
            client.assertUses(String.join(" UNION ALL ", nCopies(3, query)), "mv");
            assertThat(checks.get()).isPositive().isEqualTo(forOneOpening);
        }
        finally {
            runner().getAccessControl().reset();
        }
    }
}
