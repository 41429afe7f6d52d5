package io.trino.plugin.icebergmv.refresh;

import io.trino.plugin.icebergmv.testing.GlueLake;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.ViewFiles;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;

import static io.trino.plugin.icebergmv.testing.GlueLake.TOTALS;
import static io.trino.plugin.icebergmv.testing.ViewFiles.assertRecovers;
import static org.assertj.core.api.Assertions.assertThat;

final class TestDamage
{
    @RegisterExtension
    final GlueLake fixture = new GlueLake();
    private final Lake lake = fixture.lake();

    @BeforeEach
    void createViews()
    {
        lake.createView("totals", "", TOTALS);
        lake.createView("above", "", "SELECT * FROM totals");
    }

    @ParameterizedTest
    @EnumSource(names = {"DEFINITION", "NEWER_DEFINITION", "MISSING_METADATA_FILE"})
    void testUnusableViewCanBeListedReplacedAndDropped(Damage damage)
            throws IOException
    {
        inflict(damage);
        assertListingsWork();
        for (String statement : List.of(
                "SELECT * FROM totals",
                "REFRESH MATERIALIZED VIEW totals",
                "CALL system.refresh_materialized_view('${schema}', 'above', false, true)")) {
            lake.assertFails(statement).as(statement).hasMessageContaining(damage.advice).hasMessageContaining("CREATE OR REPLACE MATERIALIZED VIEW");
        }
        lake.run("CREATE OR REPLACE MATERIALIZED VIEW totals AS " + TOTALS);
        assertRecovers(lake, "totals", TOTALS);
        assertRecovers(lake, "above", TOTALS);

        Path directory = ViewFiles.path(lake, lake.table("totals").location());
        inflict(damage);
        lake.run("DROP MATERIALIZED VIEW totals");
        lake.assertRows("SHOW TABLES", "sales", "above");
        assertThat(ViewFiles.under(directory)).isEmpty();
    }

    // Trino tries such a file again for some seconds at each load, so these cases load it seldom
    @ParameterizedTest
    @EnumSource(names = {"METADATA_FILE", "NEWER_METADATA_FILE"})
    void testViewWithUnparsableMetadataCanBeListedAndDroppedOrReplaced(Damage damage)
            throws IOException
    {
        inflict(damage);
        lake.assertRows("SHOW TABLES", "sales", "totals", "above");
        assertThat((String) lake.value("SELECT max(error) FROM system.mv_freshness WHERE schema_name = '${schema}'")).contains(damage.advice, "CREATE OR REPLACE");
        if (damage == Damage.METADATA_FILE) {
            lake.run("DROP MATERIALIZED VIEW totals");
        }
        lake.run("CREATE OR REPLACE MATERIALIZED VIEW totals AS " + TOTALS);
        assertRecovers(lake, "totals", TOTALS);
    }

    @ParameterizedTest
    @EnumSource(names = {"QUERY", "COLUMN_TYPE"})
    void testDefinitionThatMeansNothingFailsNoSystemTable(Damage damage)
            throws IOException
    {
        inflict(damage);
        // With a new column, freshness needs the query too
        lake.run("ALTER TABLE sales ADD COLUMN note varchar");
        for (String table : List.of("mv_freshness", "mv_sources", "mv_lineage", "mv_refresh_history", "mv_insights")) {
            assertThat(lake.query("SELECT view_name FROM system.%s WHERE schema_name = '${schema}'".formatted(table)).getOnlyColumnAsSet()).as(table).contains("totals");
        }
        assertThat((String) lake.value("SELECT max(message) FROM system.mv_insights WHERE schema_name = '${schema}' AND view_name = 'totals'")).contains(damage.advice);
        lake.run("CREATE OR REPLACE MATERIALIZED VIEW totals AS " + TOTALS);
        assertRecovers(lake, "totals", TOTALS);
    }

    @ParameterizedTest
    @EnumSource(names = {"STATE", "NEWER_STATE"})
    void testRefreshMendsTheState(Damage damage)
            throws IOException
    {
        inflict(damage);
        assertListingsWork();
        assertThat((String) lake.value("SELECT error FROM system.mv_freshness WHERE schema_name = '${schema}' AND view_name = 'totals'")).contains(damage.advice);
        assertRecovers(lake, "totals", TOTALS);
    }

    @Test
    void testDamagedHistoryStartsAgain()
            throws IOException
    {
        inflict(Damage.HISTORY);
        assertRecovers(lake, "totals", TOTALS);
        lake.assertRows("SELECT technique FROM system.mv_refresh_history WHERE schema_name = '${schema}' AND view_name = 'totals'", "NO_OP");
    }

    @ParameterizedTest
    @ValueSource(strings = {".parquet", "-m0.avro", ".avro"})
    void testFullRefreshMendsLostFiles(String suffix)
            throws IOException
    {
        for (Path file : ViewFiles.of(lake, "totals").referenced()) {
            if (file.toString().endsWith(suffix)) {
                Files.delete(file);
            }
        }
        lake.run("CALL system.refresh_materialized_view('${schema}', 'totals', true)");
        lake.assertSameRows("SELECT * FROM totals", TOTALS);
    }

    private void assertListingsWork()
    {
        lake.assertRows("SHOW TABLES", "sales", "totals", "above");
        lake.assertRows(
                "SELECT DISTINCT table_name FROM information_schema.columns WHERE table_schema = '${schema}' AND table_name <> 'totals'",
                "sales",
                "above");
        lake.assertRows(
                "SELECT name, freshness FROM system.metadata.materialized_views WHERE catalog_name = 'lake' AND schema_name = '${schema}'",
                "totals, STALE",
                "above, STALE");
        lake.assertRows("SELECT view_name, error IS NOT NULL FROM system.mv_freshness WHERE schema_name = '${schema}'", "totals, true", "above, false");
        for (String table : List.of("mv_sources", "mv_lineage", "mv_refresh_history", "mv_insights")) {
            assertThat(lake.query("SELECT view_name FROM system.%s WHERE schema_name = '${schema}'".formatted(table)).getOnlyColumnAsSet()).as(table).contains("above");
        }
    }

    // A metadata file never changes and may be cached, so the damage goes into a new one
    private void inflict(Damage damage)
            throws IOException
    {
        TableMetadata table = lake.table("totals").operations().current();
        String location = table.location() + "/metadata/00009-" + UUID.randomUUID() + ".metadata.json";
        String json = TableMetadataParser.toJson(table);
        if (damage != Damage.MISSING_METADATA_FILE) {
            assertThat(json).contains(damage.original);
            Files.writeString(ViewFiles.path(lake, location), json.replace(damage.original, damage.replacement));
        }
        GlueLake.pointAt(lake, "totals", location);
    }

    enum Damage
    {
        DEFINITION("definition\":\"{", "definition\":\"[", "cannot be parsed"),
        NEWER_DEFINITION("definition\":\"{\\\"format-version\\\" : 2", "definition\":\"{\\\"format-version\\\" : 99", "upgrade the plugin"),
        QUERY("GROUP BY", "GROUP AT", "mismatched input"),
        COLUMN_TYPE("\\\"bigint\\\"", "\\\"unheard_of\\\"", "unheard_of"),
        METADATA_FILE("\"schemas\":", "", "metadata file cannot be read"),
        NEWER_METADATA_FILE("{\"format-version\":2", "{\"format-version\":99", "unsupported version 99"),
        MISSING_METADATA_FILE("", "", "metadata file cannot be read"),
        STATE("mv.refresh\":\"{", "mv.refresh\":\"[", "The next refresh recomputes"),
        NEWER_STATE("mv.refresh\":\"{\\\"format-version\\\" : 2", "mv.refresh\":\"{\\\"format-version\\\" : 99", "upgrade the plugin"),
        HISTORY("history\":\"{", "history\":\"[", "");

        private final String original;
        private final String replacement;
        private final String advice;

        Damage(String original, String replacement, String advice)
        {
            this.original = original;
            this.replacement = replacement;
            this.advice = advice;
        }
    }
}
