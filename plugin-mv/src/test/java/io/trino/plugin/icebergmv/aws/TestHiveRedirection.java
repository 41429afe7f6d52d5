package io.trino.plugin.icebergmv.aws;

import io.trino.metadata.QualifiedObjectName;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.spi.security.ViewExpression;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

import java.util.List;

import static io.trino.testing.TestingNames.randomNameSuffix;

/**
 * Views named through Trino's Hive connector, which takes them for Iceberg tables and redirects them here.
 */
final class TestHiveRedirection
{
    private static final String READ = "SELECT * FROM hive.${schema}.mv";

    private final AwsServer aws = AwsServer.get();
    private final Lake lake = aws.newLake();

    @BeforeEach
    void createTable()
    {
        aws.addHiveCatalog();
        lake.run(Sales.TABLE);
    }

    @Test
    void testStoredRowsAreReadOnlyWithinTheGracePeriod()
    {
        // The view stores a tinyint as an integer, and a time without its zone
        String query = "SELECT CAST(id AS tinyint) AS id, from_unixtime(amount, 'Asia/Tokyo') AS time FROM sales";
        lake.run("CREATE MATERIALIZED VIEW mv AS " + query);
        assertRefused(READ, "while it is stale");
        lake.run(
                "REFRESH MATERIALIZED VIEW mv",
                "CREATE MATERIALIZED VIEW strict GRACE PERIOD INTERVAL '0' SECOND AS " + Sales.QUERY,
                "REFRESH MATERIALIZED VIEW strict");
        lake.assertSameRows(READ, query);
        lake.assertSameRows("TABLE hive.${schema}.strict", Sales.QUERY);

        lake.run("INSERT INTO hive.${schema}.sales VALUES (6, 'a', 1)");
        lake.assertSameRows(READ, query + " WHERE id < 6");
        assertRefused("TABLE hive.${schema}.strict", "while it is stale");
    }

    @Test
    void testUsesThatWouldTreatTheViewAsATable()
    {
        lake.createView(Sales.QUERY);
        assertRefused(READ + " FOR VERSION AS OF 'main'", "at a version");
        lake.run("CREATE MATERIALIZED VIEW top AS " + READ);
        assertRefused("REFRESH MATERIALIZED VIEW top", "by another materialized view");
        for (String statement : List.of(
                "DELETE FROM hive.${schema}.mv",
                "UPDATE hive.${schema}.mv SET top = 0",
                "INSERT INTO hive.${schema}.mv TABLE mv",
                "DROP TABLE hive.${schema}.mv")) {
            lake.assertFails(statement).hasMessageContaining("redirected to 'lake.");
        }
        lake.assertSameRows(READ, Sales.QUERY);
        lake.assertRows("SELECT count(*) > 0 FROM hive.${schema}.\"mv$files\"", "true");

        String user = "user_" + randomNameSuffix();
        aws.runner.getAccessControl().columnMask(
                new QualifiedObjectName("lake", lake.schema(), "mv"),
                "shop",
                user,
                ViewExpression.builder().expression("'x'").build());
        lake.setUser(user);
        assertRefused(READ, "without the right to all of it");
        lake.assertFails("TABLE hive.${schema}.\"mv$files\"").hasMessageContaining("Access Denied");
    }

    private void assertRefused(String statement, String condition)
    {
        lake.assertFails(statement).hasMessageContaining("cannot be read through another catalog " + condition).hasMessageContaining("Name it as lake." + lake.schema());
    }
}
