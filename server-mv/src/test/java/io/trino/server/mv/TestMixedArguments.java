package io.trino.server.mv;

import io.trino.plugin.icebergmv.testing.Lake;
import org.junit.jupiter.api.Test;

final class TestMixedArguments
{
    @Test
    void testOnlyTheRefreshProcedureTakesThem()
    {
        Lake lake = new Lake(RewriteServer.runner());
        lake.createView("SELECT 1 AS one");
        lake.run("CALL system.refresh_materialized_view('${schema}', 'mv', full_refresh => true)");
        lake.assertRows("SELECT reason_code FROM system.mv_refresh_history WHERE schema_name = '${schema}'", "FIRST_REFRESH", "POLICY_FULL");
        lake.assertFails("CALL system.refresh_materialized_view(view_name => 'mv', '${schema}')").hasMessageContaining("cannot be mixed");
        lake.assertFails("CALL system.unregister_table('${schema}', table_name => 'mv')").hasMessageContaining("cannot be mixed");
        lake.run("DROP SCHEMA ${schema} CASCADE");
    }
}
