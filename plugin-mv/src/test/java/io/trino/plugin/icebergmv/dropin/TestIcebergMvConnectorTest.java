package io.trino.plugin.icebergmv.dropin;

import io.trino.Session;
import io.trino.plugin.icebergmv.testing.aws.GlueStandIn;
import io.trino.testing.BaseConnectorTest;
import io.trino.testing.MaterializedResult;
import io.trino.testing.QueryRunner;
import io.trino.testing.TestingConnectorBehavior;
import io.trino.testing.sql.TestTable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

import static io.trino.plugin.icebergmv.testing.LakeQueryRunner.CATALOG;
import static io.trino.plugin.icebergmv.testing.aws.GlueQueryRunners.onGlue;
import static io.trino.testing.MaterializedResult.resultBuilder;
import static io.trino.testing.QueryAssertions.copyTpchTables;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * The tests that Trino holds every connector to, on Glue and three nodes. Each override is for something that Trino's own Iceberg connector does too.
 */
@Tag("long")
final class TestIcebergMvConnectorTest
        extends BaseConnectorTest
{
    private static final int GLUE_NAME_LENGTH = 255;
    private static final String TOO_LONG_FOR_GLUE = "length less than or equal to " + GLUE_NAME_LENGTH;
    private static final int FILE_NAME_LENGTH = 255;
    private static final int LOCATION_SUFFIX_LENGTH = 33;

    private static final Set<String> TYPES_THAT_ICEBERG_LACKS = Set.of("tinyint", "smallint", "time(3)", "timestamp(3)", "char(20)");
    private static final String ROW_OF_ONLY_NEW_FIELDS = "row(\"y\" integer)";

    @Override
    protected QueryRunner createQueryRunner()
            throws Exception
    {
        QueryRunner runner = onGlue(new GlueStandIn()).setWorkerCount(2).withDefaultTpch().build();
        copyTpchTables(runner, "tpch", "tiny", REQUIRED_TPCH_TABLES);
        return runner;
    }

    @Override
    protected boolean hasBehavior(TestingConnectorBehavior behavior)
    {
        return switch (behavior) {
            case SUPPORTS_CREATE_OR_REPLACE_TABLE, SUPPORTS_REPORTING_WRITTEN_BYTES -> true;
            case SUPPORTS_ADD_COLUMN_NOT_NULL_CONSTRAINT, SUPPORTS_LIMIT_PUSHDOWN, SUPPORTS_REFRESH_VIEW, SUPPORTS_TOPN_PUSHDOWN -> false;
            // Glue cannot rename a database
            case SUPPORTS_RENAME_SCHEMA -> false;
            default -> super.hasBehavior(behavior);
        };
    }

    // The refusal comes from the catalog, in its own words
    @Test
    @Override
    public void testRenameSchema()
    {
        assertQueryFails("ALTER SCHEMA test RENAME TO renamed", "renameNamespace is not supported for Iceberg Glue catalogs");
    }

    // Tables have properties, and Iceberg's strings have no length
    @Test
    @Override
    public void testShowCreateTable()
    {
        assertThat((String) computeScalar("SHOW CREATE TABLE region")).matches(
                """
                CREATE TABLE lake.test.region \\(
                   regionkey bigint,
                   name varchar,
                   comment varchar
                \\)
                WITH \\(
                   format = 'PARQUET',
                   format_version = 2,
                   location = 'local:///lake/test.db/region-\\w+'
                \\)""");
    }

    // Iceberg's strings have no length
    @Override
    protected MaterializedResult getDescribeOrdersResult()
    {
        MaterializedResult bounded = super.getDescribeOrdersResult();
        MaterializedResult.Builder unbounded = resultBuilder(getSession(), bounded.getTypes());
        bounded.forEach(row -> unbounded.row(row.getField(0), withoutLength((String) row.getField(1)), row.getField(2), row.getField(3)));
        return unbounded.build();
    }

    // A char column is stored as varchar
    @Test
    @Override
    public void testCharVarcharComparison()
    {
        try (TestTable table = newTrinoTable("test_char", "AS SELECT CAST('x' AS char(3)) AS v")) {
            assertThat(query("TABLE " + table.getName())).matches("VALUES VARCHAR 'x'");
            assertQuery("SELECT count_if(v = 'x'), count_if(v = 'x  ') FROM " + table.getName(), "VALUES (1, 0)");
        }
    }

    // Iceberg finds fields by name, so those of a row must differ
    @Test
    @Override
    public void testDropRowFieldWhenDuplicates()
    {
        assertThatThrownBy(super::testDropRowFieldWhenDuplicates).hasMessageContaining("Field name 'a' specified more than once");
    }

    // The same, whatever their case
    @Test
    @Override
    public void testDropAmbiguousRowFieldCaseSensitivity()
    {
        assertThatThrownBy(super::testDropAmbiguousRowFieldCaseSensitivity).hasMessageContaining("Field name 'some_field' specified more than once");
    }

    // Iceberg never changes the keys of a map
    @Test
    @Override
    public void testSetFieldMapKeyType()
    {
        assertThatThrownBy(super::testSetFieldMapKeyType).hasMessageContaining("Cannot alter map keys");
    }

    @Test
    @Override
    public void testSetNestedFieldMapKeyType()
    {
        assertThatThrownBy(super::testSetNestedFieldMapKeyType).hasMessageContaining("Cannot alter map keys");
    }

    // Trino's Glue catalog passes on Glue's own error
    @Test
    @Override
    public void testCreateViewSchemaNotFound()
    {
        for (String create : List.of("CREATE", "CREATE OR REPLACE")) {
            assertThatThrownBy(() -> computeActual(create + " VIEW absent.one AS SELECT 1 AS n")).hasMessageContaining("Database absent not found");
        }
    }

    // Glue refuses even to look up a name that is too long, which the inherited test does last
    @Test
    @Override
    public void testRenameTableToLongTableName()
    {
        String longest = "z".repeat(GLUE_NAME_LENGTH);
        assertUpdate("CREATE TABLE short_name AS SELECT 1 AS n", 1);
        assertUpdate("ALTER TABLE short_name RENAME TO " + longest);
        assertThatThrownBy(() -> assertUpdate("ALTER TABLE %s RENAME TO %<sz".formatted(longest))).hasMessageContaining(TOO_LONG_FOR_GLUE);
        assertQuery("SELECT n FROM " + longest, "VALUES 1");
        assertUpdate("DROP TABLE " + longest);
    }

    @Override
    protected void verifyConcurrentAddColumnFailurePermissible(Exception e)
    {
        assertThat(e).hasMessageContaining("Failed to commit");
    }

    @Override
    protected Optional<SetColumnTypeSetup> filterSetColumnTypesDataProvider(SetColumnTypeSetup setup)
    {
        String from = setup.sourceColumnType();
        String to = setup.newColumnType();
        boolean narrows = (from.equals("bigint") && to.equals("integer")) || to.equals("decimal(5,2)");
        if (narrows || TYPES_THAT_ICEBERG_LACKS.contains(to) || to.startsWith("map(bigint")) {
            return Optional.of(setup.asUnsupported());
        }
        if (to.startsWith("varchar(")) {
            return Optional.of(setup.withNewColumnType(withoutLength(to)));
        }
        if (to.endsWith("with time zone")) {
            // Iceberg keeps the instant and not its zone
            return Optional.of(setup.withNewValueLiteral("at_timezone(%s, 'UTC')".formatted(setup.newValueLiteral())));
        }
        if (to.equals(ROW_OF_ONLY_NEW_FIELDS)) {
            // The Parquet reader tells whether a row is NULL by its fields, and the file has none of them
            return Optional.of(setup.withNewValueLiteral("NULL"));
        }
        return Optional.of(setup);
    }

    @Override
    protected Optional<SetColumnTypeSetup> filterSetFieldTypesDataProvider(SetColumnTypeSetup setup)
    {
        if (setup.newColumnType().equals(ROW_OF_ONLY_NEW_FIELDS)) {
            // For the same reason the row around it is NULL too, which the test has no way to expect
            return Optional.empty();
        }
        return filterSetColumnTypesDataProvider(setup);
    }

    @Override
    protected void verifySetColumnTypeFailurePermissible(Throwable e)
    {
        assertThat(e).hasMessageFindingMatch("Cannot change (column )?type|not supported for Iceberg|Cannot update map keys");
    }

    @Override
    protected void verifySetFieldTypeFailurePermissible(Throwable e)
    {
        verifySetColumnTypeFailurePermissible(e);
    }

    // Default values need format version 3, and tables are made in version 2 unless they ask
    @Override
    protected TestTable newTrinoTable(String namePrefix, String definition, List<String> rows)
    {
        return super.newTrinoTable(namePrefix, namePrefix.contains("default") ? inVersion3(definition) : definition, rows);
    }

    @Override
    protected void createTableForWrites(String statement, String name, Optional<String> primaryKey, OptionalInt updateCount)
    {
        super.createTableForWrites(statement.contains(" DEFAULT ") ? inVersion3(statement) : statement, name, primaryKey, updateCount);
    }

    @Override
    protected TestTable createTableWithDefaultColumns()
    {
        return newTrinoTable(
                "test_defaults",
                "(col_required bigint NOT NULL, col_optional bigint, col_default integer DEFAULT 43, " +
                        "col_filled bigint DEFAULT 42 NOT NULL, col_required2 bigint NOT NULL)");
    }

    @Override
    protected String errorMessageForInsertIntoNotNullColumn(String column)
    {
        return "NULL value not allowed for NOT NULL column: " + column;
    }

    // Tables have versions, though not the ones that the test asks for
    @Override
    protected void verifyVersionedQueryFailurePermissible(Exception e)
    {
        assertThat(e).hasMessageFindingMatch(
                "Unsupported type for (temporal )?table version|No version history|snapshot ID does not exist|Cannot find snapshot with reference name");
    }

    // Commits are optimistic, and the loser of a conflict fails
    @Override
    protected void verifyConcurrentUpdateFailurePermissible(Exception e)
    {
        assertThat(e).hasMessageContaining("Failed to commit");
    }

    @Override
    protected OptionalInt maxSchemaNameLength()
    {
        return OptionalInt.of(GLUE_NAME_LENGTH);
    }

    @Override
    protected void verifySchemaNameLengthFailurePermissible(Throwable e)
    {
        assertThat(e).hasStackTraceContaining(TOO_LONG_FOR_GLUE);
    }

    // A new table's name is also the start of its directory's
    @Override
    protected OptionalInt maxTableNameLength()
    {
        return OptionalInt.of(FILE_NAME_LENGTH - LOCATION_SUFFIX_LENGTH);
    }

    @Override
    protected void verifyTableNameLengthFailurePermissible(Throwable e)
    {
        assertThat(e).hasStackTraceContaining("File name too long");
    }

    @Override
    protected Session withoutSmallFileThreshold(Session session)
    {
        return Session.builder(session).setCatalogSessionProperty(CATALOG, "parquet_small_file_threshold", "0B").build();
    }

    private static String inVersion3(String definition)
    {
        return definition + " WITH (format_version = 3)";
    }

    private static String withoutLength(String type)
    {
        return type.replaceFirst("varchar\\(\\d+\\)", "varchar");
    }
}
