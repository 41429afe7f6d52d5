package io.trino.plugin.icebergmv.aws;

import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.aws.GlueFault;
import org.junit.jupiter.api.Test;

import static io.trino.plugin.icebergmv.testing.aws.GlueCall.callTo;
import static org.assertj.core.api.Assertions.assertThat;

final class TestGlueVersions
{
    private final AwsServer aws = AwsServer.get();

    @Test
    void testChangeOfColumnsDoesNotOverwriteAConcurrentInsert()
    {
        AwsServer aws = AwsServer.get();
        Lake lake = aws.newLake();
        lake.run("CREATE TABLE guarded AS SELECT 1 AS id");

        aws.glue.injectOnce(callTo("UpdateTable", "guarded"), GlueFault.before(() -> lake.run("INSERT INTO guarded VALUES 2")));
        lake.assertFails("ALTER TABLE guarded ADD COLUMN note varchar").hasMessageContaining("Failed to commit");
        aws.glue.injectOnce(callTo("GetTable", "guarded"), GlueFault.after(() -> lake.run("INSERT INTO guarded VALUES 3")));
        lake.assertFails("ALTER TABLE guarded ADD COLUMN note varchar").hasMessageContaining("Failed to commit");

        lake.run("ALTER TABLE guarded ADD COLUMN note varchar");
        lake.assertRows("TABLE guarded", "1, null", "2, null", "3, null");
    }

    @Test
    void testViewsAreNotArchivedWhereTablesAre()
    {
        Lake lake = aws.newLake();
        lake.run(
                "CREATE TABLE sales (amount bigint)",
                "COMMENT ON TABLE sales IS 'changed'",
                "CREATE MATERIALIZED VIEW mv AS TABLE sales",
                "REFRESH MATERIALIZED VIEW mv");
        assertThat(aws.glue.data().keptVersions(lake.schema(), "sales")).isGreaterThan(1);
        assertThat(aws.glue.data().keptVersions(lake.schema(), "mv")).isEqualTo(1);
    }
}
