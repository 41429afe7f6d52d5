package io.trino.plugin.icebergmv.catalog;

import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.Test;

import java.util.List;

final class TestViewCycles
{
    @Test
    void testNoStatementClosesACycle()
    {
        Lake lake = new Lake().inOneTask();
        lake.run(
                "CREATE TABLE t AS SELECT 1 AS v",
                "CREATE VIEW beneath AS SELECT v FROM t",
                "CREATE MATERIALIZED VIEW x AS SELECT v FROM beneath",
                "REFRESH MATERIALIZED VIEW x",
                "CREATE VIEW amid AS SELECT v FROM x",
                "CREATE MATERIALIZED VIEW y AS SELECT v FROM amid",
                "REFRESH MATERIALIZED VIEW y",
                "ALTER TABLE t RENAME TO aside");
        for (String statement : List.of(
                "CREATE OR REPLACE MATERIALIZED VIEW x AS SELECT v FROM y",
                "CREATE OR REPLACE VIEW beneath AS SELECT v FROM y",
                "CREATE MATERIALIZED VIEW t AS SELECT v FROM y",
                "ALTER MATERIALIZED VIEW y RENAME TO t",
                "ALTER VIEW amid RENAME TO t")) {
            lake.assertFails(statement).hasMessageContaining("would read itself");
        }
        lake.run("ALTER TABLE aside RENAME TO t", "CREATE OR REPLACE MATERIALIZED VIEW y AS WITH y AS (SELECT v FROM x) SELECT v FROM y");

        // Another connector knows of no such rule
        lake.run("REFRESH MATERIALIZED VIEW y", "CREATE OR REPLACE VIEW stock.${schema}.beneath AS SELECT v FROM lake.${schema}.y");
        lake.assertFails("REFRESH MATERIALIZED VIEW x").hasMessageContaining("would read itself");
    }
}
