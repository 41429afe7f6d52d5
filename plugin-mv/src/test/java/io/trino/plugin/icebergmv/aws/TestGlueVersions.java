package io.trino.plugin.icebergmv.aws;

import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

final class TestGlueVersions
{
    private final AwsServer aws = AwsServer.get();

    @Test
    void testViewsAreNotArchivedWhereTablesAre()
    {
        Lake lake = aws.newLake();
        lake.run("CREATE TABLE sales (amount bigint)", "COMMENT ON TABLE sales IS 'changed'", "CREATE MATERIALIZED VIEW mv AS TABLE sales", "REFRESH MATERIALIZED VIEW mv");
        assertThat(aws.glue.data().keptVersions(lake.schema(), "sales")).isGreaterThan(1);
        assertThat(aws.glue.data().keptVersions(lake.schema(), "mv")).isEqualTo(1);
    }
}
