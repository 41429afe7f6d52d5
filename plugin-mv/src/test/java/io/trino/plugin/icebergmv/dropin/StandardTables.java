package io.trino.plugin.icebergmv.dropin;

import io.trino.testing.QueryRunner;

import java.util.List;

import static io.trino.testing.QueryAssertions.copyTpchTables;
import static io.trino.tpch.TpchTable.NATION;
import static io.trino.tpch.TpchTable.REGION;

final class StandardTables
{
    private StandardTables() {}

    /**
     * Trino's suites expect TPC-H columns without their prefixes.
     */
    static QueryRunner withStandardTables(QueryRunner runner)
    {
        runner.createCatalog("tpch_simplified", "tpch");
        copyTpchTables(runner, "tpch_simplified", "tiny", List.of(NATION, REGION));
        return runner;
    }
}
