package io.trino.plugin.icebergmv.foreign;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;

@Tag("quick")
final class TestAwsQueryText
{
    @Test
    void testOrdinaryQueries()
    {
        assertThat(List.of(
                "SELECT `shop`, SUM (amount) total, count(*) FROM glue_catalog.db.sales WHERE shop IN ('a', 'b') AND (user_id > 0) GROUP BY 1",
                "WITH t AS (SELECT date_trunc('day', at) d, cast(x AS decimal(9, 2)) x FROM s) SELECT rank() OVER (ORDER BY x)::int8 FROM t -- ranked"))
                .allMatch(AwsQueryText::isDeterministic);
    }

    @Test
    void testClockChanceSessionAndUnknownFunctions()
    {
        assertThat(List.of(
                "CURRENT_DATE", "current_timestamp()", "sysdate", "getdate()", "unix_timestamp()", "DATE 'Today'", "'now'::timestamp", "current_user", "'${x}'",
                "rand ()", "uuid()", "`rand`()", "rand/* */()", "rand -- seed\n()",
                "my_udf(x)", "db.upper(x)", "`db` . upper(x)", "db./**/upper(x)", "f$sum(x)",
                "x FROM t TABLESAMPLE (1 PERCENT)", "'it\\'s', rand(), ''"))
                .noneMatch(item -> AwsQueryText.isDeterministic("SELECT " + item));
    }
}
