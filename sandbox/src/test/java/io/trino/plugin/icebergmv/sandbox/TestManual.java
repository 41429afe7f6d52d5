package io.trino.plugin.icebergmv.sandbox;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

final class TestManual
{
    private static final Pattern SQL_BLOCK = Pattern.compile("^```sql\n(.*?)^```", Pattern.DOTALL | Pattern.MULTILINE);
    private static final Pattern LINKED_FILE = Pattern.compile("]\\((?!https?:|#)([^)#]+)");

    @Test
    void testEveryExampleRuns(@TempDir Path scratch)
            throws Exception
    {
        Path catalogs = Files.createDirectories(scratch.resolve("etc/catalog"));
        Files.writeString(catalogs.resolve("stock.properties"), Files.readString(Build.current().defaultEtc().resolve("catalog/lake.properties")).replace("iceberg_mv", "iceberg"));

        try (RunningCommand serve = new RunningCommand("sandbox", "serve", "--port", 0, "--data", scratch.resolve("data"), "--etc", catalogs.getParent())) {
            URI uri = URI.create(serve.awaitLine("Trino is ready at (.*)"));
            // The page on migrating starts from a view of Trino's own connector
            try (SqlClient client = new SqlClient(uri)) {
                client.run("CREATE SCHEMA stock.sales");
                client.run("CREATE TABLE stock.sales.orders AS TABLE tpch.tiny.orders");
                client.run("CREATE MATERIALIZED VIEW stock.sales.daily_revenue AS SELECT o_orderdate, sum(o_totalprice) AS revenue FROM lake.sales.orders GROUP BY 1");
            }

            List<String> failures = new ArrayList<>();
            int count = 0;
            for (Path page : pages()) {
                try (SqlClient client = new SqlClient(uri)) {
                    for (String statement : statements(page)) {
                        count++;
                        Stream.ofNullable(catchThrowable(() -> client.run(statement))).forEach(failure -> failures.add("%s: %s: %s".formatted(page.getFileName(), statement, failure)));
                    }
                }
            }
            assertThat(failures).isEmpty();
            assertThat(count).isGreaterThan(50);
        }
    }

    @Test
    void testEveryLinkLeadsToAFile()
            throws IOException
    {
        for (Path page : pages()) {
            LINKED_FILE.matcher(Files.readString(page)).results().forEach(link -> assertThat(page.resolveSibling(link.group(1))).as("link in %s", page).exists());
        }
    }

    private static List<String> statements(Path page)
            throws IOException
    {
        StatementBuffer buffer = new StatementBuffer();
        List<String> statements = SQL_BLOCK.matcher(Files.readString(page)).results().flatMap(block -> buffer.add(block.group(1)).stream()).toList();
        assertThat(buffer.isEmpty()).as("the last statement of %s ends", page).isTrue();
        return statements;
    }

    private static List<Path> pages()
            throws IOException
    {
        Path checkout = Build.current().checkout();
        try (Stream<Path> docs = Files.list(checkout.resolve("docs"))) {
            return Stream.concat(Stream.of(checkout.resolve("README.md")), docs.filter(page -> page.toString().endsWith(".md")).sorted()).toList();
        }
    }
}
