package io.trino.plugin.icebergmv.sandbox;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

@Tag("quick")
final class TestStatementBuffer
{
    @Test
    void testStatementsEndAtSemicolons()
    {
        assertThat(type("SELECT 1; SELECT", "2;; -- done")).containsExactly("SELECT 1", "SELECT\n2");
    }

    @Test
    void testSemicolonsInQuotesAndComments()
    {
        assertThat(type("SELECT 'a;", "🍣;' AS \"b;\" -- c;", "/* d;", "e; */;")).containsExactly("SELECT 'a;\n🍣;' AS \"b;\" -- c;\n/* d;\ne; */");
    }

    @Test
    void testRoutineBody()
    {
        assertThat(type("WITH FUNCTION f() RETURNS int BEGIN", "RETURN 1;", "END SELECT f();", "SELECT 2;"))
                .containsExactly("WITH FUNCTION f() RETURNS int BEGIN\nRETURN 1;\nEND SELECT f()", "SELECT 2");
        assertThat(type("CREATE FUNCTION f(x int) RETURNS int BEGIN IF x > 0 THEN RETURN CASE x WHEN 1 THEN 2 END; END IF; RETURN 1; END;")).hasSize(1);
        assertThat(type("SELECT begin FROM t; SELECT 2;")).hasSize(2);
    }

    private static List<String> type(String... lines)
    {
        StatementBuffer buffer = new StatementBuffer();
        List<String> statements = Stream.of(lines).flatMap(line -> buffer.add(line).stream()).toList();
        assertThat(buffer.isEmpty()).isTrue();
        return statements;
    }
}
