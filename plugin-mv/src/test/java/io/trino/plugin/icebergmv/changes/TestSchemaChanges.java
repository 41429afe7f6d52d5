package io.trino.plugin.icebergmv.changes;

import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.Lake.View;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import static io.trino.plugin.icebergmv.incremental.Technique.GROUP_AGGREGATE;
import static org.assertj.core.api.Assertions.assertThat;

@Tag("quick")
final class TestSchemaChanges
{
    private static final String TOTAL = "SELECT sum(n) AS total FROM t";

    private final Lake lake = Lake.incremental();

    @BeforeEach
    void spareStages()
    {
        lake.spareStages();
    }

    @Test
    void testReplaceTakesADefaultAway()
    {
        lake.run("CREATE TABLE t WITH (format_version = 3) AS SELECT 1 AS id", "ALTER TABLE t ADD COLUMN n integer DEFAULT 7");
        long before = lake.table("t").currentSnapshot().snapshotId();
        View view = lake.createView(TOTAL);
        lake.run("ALTER TABLE t ALTER COLUMN n SET DEFAULT 8");
        view.assertFresh();

        lake.run(
                "CREATE OR REPLACE TABLE t WITH (format_version = 3) AS SELECT 5 AS id, 100 AS n",
                "ALTER TABLE t EXECUTE rollback_to_snapshot(%s)".formatted(before));
        view.assertStale("column n");
        view.refreshFully("SOURCE_COLUMN_CHANGED");
    }

    @Test
    void testReplaceTakesANestedDefaultAway()
    {
        lake.run("CREATE TABLE t WITH (format_version = 3, format = 'AVRO') AS SELECT CAST(ROW(1) AS row(a integer)) AS r");
        lake.table("t").updateSchema().addColumn("r", "n", Types.IntegerType.get(), Literal.of(7)).commit();
        View view = lake.createView("SELECT sum(r.n) AS total FROM t");
        lake.run("CREATE OR REPLACE TABLE t WITH (format_version = 3) AS SELECT CAST(ROW(1, 2) AS row(a integer, n integer)) AS r");
        view.refreshFully("SOURCE_COLUMN_CHANGED");
    }

    @Test
    void testUnreadPartitionColumnChangesItsType()
    {
        lake.run("CREATE TABLE t WITH (partitioning = ARRAY['p']) AS SELECT 1 AS n, 'x' AS p");
        View view = lake.createView(TOTAL);
        lake.run("CREATE OR REPLACE TABLE t WITH (partitioning = ARRAY['p']) AS SELECT * FROM (VALUES (5, 7), (6, 7), (7, 8), (8, 8)) AS v (n, p)");
        view.refreshFully("SOURCE_COLUMN_CHANGED");

        lake.run("DELETE FROM t WHERE n IN (5, 7)");
        view.refresh(GROUP_AGGREGATE);
        lake.run("ALTER TABLE t ALTER COLUMN p SET DATA TYPE bigint", "DELETE FROM t WHERE p = 7");
        view.refresh(GROUP_AGGREGATE);

        lake.run("CREATE OR REPLACE TABLE t WITH (partitioning = ARRAY['day(p)']) AS SELECT 9 AS n, DATE '2020-01-01' AS p");
        view.refreshFully("SOURCE_COLUMN_CHANGED");
        lake.run("CREATE OR REPLACE TABLE t AS SELECT 10 AS n");
        view.refreshFully("SOURCE_COLUMN_CHANGED");
    }

    @Test
    void testSchemaIdIsUsedAgain()
    {
        lake.run("CREATE TABLE t AS SELECT 1 AS a, 2 AS b", "ALTER TABLE t RENAME COLUMN b TO c");
        View named = lake.createView("named", "", "SELECT c FROM t");
        View star = lake.createView("star", "", "SELECT * FROM t");
        int schemaId = lake.table("t").schema().schemaId();
        String expire = "ALTER TABLE t EXECUTE expire_snapshots(retention_threshold => '7d', clean_expired_metadata => true)";
        lake.run("ALTER TABLE t RENAME COLUMN c TO b", expire, "ALTER TABLE t RENAME COLUMN a TO c");
        assertThat(lake.table("t").schema().schemaId()).isEqualTo(schemaId);
        named.assertStale("column c");

        lake.run("ALTER TABLE t RENAME COLUMN c TO a", expire);
        lake.table("t").updateSchema().renameColumn("b", "c").addColumn("d", Types.IntegerType.get()).commit();
        assertThat(lake.table("t").schema().schemaId()).isEqualTo(schemaId);
        named.assertFresh();
        star.assertStale("new column");
    }

    @Test
    void testNameMappingChanges()
    {
        lake.run("CREATE TABLE t AS SELECT 1 AS n, 2 AS other");
        mapNames("n", "other");
        View view = lake.createView(TOTAL);
        mapNames("n", "another");
        view.assertFresh();
        mapNames("other", "n");
        view.assertStale("column n");
        view.refreshFully("SOURCE_COLUMN_CHANGED");
    }

    @Test
    void testNestedTypesAreWidenedAndRearranged()
    {
        lake.run("""
                CREATE TABLE t AS SELECT CAST(ROW(1, 2) AS row(a integer, "b c" integer)) AS r, ARRAY[REAL '0.1'] AS list,
                    map(ARRAY[1], ARRAY[CAST(ROW(1.5) AS row(price decimal(3, 1)))]) AS prices, 'x' AS note
                """);
        lake.createView("SELECT r, list, prices FROM t");
        String replace = """
                CREATE OR REPLACE TABLE t AS SELECT CAST(r AS row(added boolean, "b c" bigint, a bigint)) AS r, ARRAY[%s, nan(), -0e0, NULL] AS list,
                    map(ARRAY[BIGINT '1'], ARRAY[CAST(ROW(2.5) AS row(price decimal(20, 2)))]) AS prices
                FROM (VALUES (ROW(true, 20, 10), 1), (NULL, 2)) AS v (r, id)
                """;
        lake.run(replace.formatted("0.5e0"), "REFRESH MATERIALIZED VIEW mv");
        lake.assertRows(
                "SELECT r.a, r.\"b c\", r IS NULL, list, prices[1].price FROM mv",
                "10, 20, false, [0.5, NaN, -0.0, null], 2.5",
                "null, null, true, [0.5, NaN, -0.0, null], 2.5");

        lake.run(replace.formatted("0.1e0"));
        lake.assertFails("REFRESH MATERIALIZED VIEW mv").hasMessageContaining("its column list is array(real), and its query now gives array(double)");
    }

    @Test
    void testInlinedViewPairsFieldsByName()
    {
        lake.run(
                "CREATE TABLE t AS SELECT CAST(ROW(1, 2) AS row(a integer, b integer)) AS r, REAL '0.5' AS level",
                "CREATE MATERIALIZED VIEW mv GRACE PERIOD INTERVAL '0' SECOND AS SELECT * FROM t",
                "REFRESH MATERIALIZED VIEW mv",
                "CREATE OR REPLACE TABLE t AS SELECT 0.1e0 AS level, CAST(ROW(20, 10) AS row(b integer, a integer)) AS r");
        lake.assertRows("SELECT r.a, r.b FROM mv", "10, 20");
        lake.assertFails("SELECT level FROM mv").hasMessageContaining("its column level is real, and its query now gives double");

        lake.createView("above", "", "SELECT r.a, avg(r.b) AS b FROM mv GROUP BY 1");
        lake.assertRows("TABLE above", "10, 20.0");
    }

    private void mapNames(String first, String second)
    {
        String mapping = NameMappingParser.toJson(NameMapping.of(MappedField.of(1, first), MappedField.of(2, second)));
        lake.table("t").updateProperties().set(TableProperties.DEFAULT_NAME_MAPPING, mapping).commit();
    }
}
