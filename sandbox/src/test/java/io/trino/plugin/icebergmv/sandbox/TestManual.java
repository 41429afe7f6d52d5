package io.trino.plugin.icebergmv.sandbox;

import com.google.common.base.Splitter;
import io.trino.plugin.icebergmv.sandbox.ManualPage.Example;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

final class TestManual
{
    private static final Pattern PAGE_REFERENCE = Pattern.compile("\\bdocs/[\\w-]+\\.md(#[\\w-]+)?");

    @Test
    void testEveryExamplePrintsWhatItsPageShows(@TempDir Path scratch)
            throws Exception
    {
        Path catalogs = Files.createDirectories(scratch.resolve("etc/catalog"));
        String lake = Files.readString(Build.current().defaultEtc().resolve("catalog/lake.properties"));
        Files.writeString(catalogs.resolve("stock.properties"), lake.replace("iceberg_mv", "iceberg"));

        try (RunningCommand serve = new RunningCommand("sandbox", "serve", "--port", 0, "--data", scratch.resolve("data"), "--etc", catalogs.getParent())) {
            URI uri = URI.create(serve.awaitLine("Trino is ready at (.*)"));
            // The page on migrating starts from a view of Trino's own connector
            try (SqlClient client = new SqlClient(uri)) {
                client.run("CREATE SCHEMA stock.sales");
                client.run("CREATE TABLE stock.sales.orders AS TABLE tpch.tiny.orders");
                client.run("CREATE MATERIALIZED VIEW stock.sales.daily_revenue AS SELECT o_orderdate, sum(o_totalprice) AS revenue FROM lake.sales.orders GROUP BY 1");
            }

            List<String> failures = new ArrayList<>();
            for (ManualPage page : pages()) {
                failures.addAll(run(uri, page));
            }
            assertThat(failures).isEmpty();
            assertWrongPageFails(uri);
        }

        List<Example> examples = pages().stream().flatMap(page -> page.examples().stream()).toList();
        assertThat(examples).hasSizeGreaterThan(50);
        assertThat(examples).filteredOn(example -> example.output().isPresent()).hasSizeGreaterThan(20);
    }

    private static void assertWrongPageFails(URI server)
    {
        ManualPage page = new ManualPage(Path.of("wrong.md"), """
                ```sql
                SELECT 1 + 1 AS total;
                ```
                ```output
                | total |
                | ----- |
                |     3 |
                ```
                ```sql
                SELECT 1 / 0;
                ```
                """);
        assertThat(run(server, page)).satisfiesExactly(
                failure -> assertThat(failure).contains("wrong.md", "SELECT 1 + 1", "|     3 |", "|     2 |"),
                failure -> assertThat(failure).contains("Division by zero"));
    }

    @Test
    void testOnlyPlaceholdersAndPaddingMayDiffer()
    {
        ShownOutput shown = new ShownOutput("""
                | view | reason      |
                | ---- | ----------- |
                | a    | Took <time> |
                | b    | NULL        |
                """);
        List<String> header = List.of("view", "reason");
        List<String> first = List.of("a", "Took 12,345 ms");
        List<String> second = List.of("b", "NULL");

        assertThat(shown.matches(TextTable.format(header, List.of(first, second)))).isTrue();
        assertThat(List.of(
                TextTable.format(List.of("name", "reason"), List.of(first, second)),
                TextTable.format(header, List.of(first)),
                TextTable.format(header, List.of(first, second, second)),
                TextTable.format(header, List.of(first, first, second)),
                TextTable.format(header, List.of(second, first)),
                TextTable.format(header, List.of(first, List.of("b", "none"))),
                TextTable.format(header, List.of(List.of("a", "Lost 5 ms"), second))))
                .noneMatch(shown::matches);
    }

    @Test
    void testOutputNeedsAStatement()
    {
        ManualPage page = new ManualPage(Path.of("wrong.md"), "```output\n| total |\n```\n");
        assertThatThrownBy(page::examples).hasMessageContaining("no SQL comes before this output");
    }

    @Test
    void testEveryLinkResolves()
            throws IOException
    {
        List<String> broken = new ArrayList<>();
        for (ManualPage page : pages()) {
            for (String link : page.localLinks()) {
                if (!resolves(page.file(), link)) {
                    broken.add(page.file().getFileName() + ": " + link);
                }
            }
        }
        assertThat(broken).isEmpty();

        assertThat(resolves(readme(), "#limits")).isTrue();
        assertThat(resolves(readme(), "docs/views.md#no-such-heading")).isFalse();
        assertThat(resolves(readme(), "docs/no-such-page.md")).isFalse();
    }

    @Test
    void testEveryPageThatTheSourceNamesExists()
            throws IOException
    {
        List<String> references = new ArrayList<>();
        for (Path file : sourceFiles()) {
            PAGE_REFERENCE.matcher(Files.readString(file, ISO_8859_1)).results().map(MatchResult::group).forEach(references::add);
        }
        assertThat(references).isNotEmpty();
        for (String reference : references) {
            assertThat(resolves(readme(), reference)).as(reference).isTrue();
        }
    }

    /**
     * Runs a page's examples in one session, and describes each that fails or prints something else than the page shows.
     */
    private static List<String> run(URI server, ManualPage page)
    {
        List<String> failures = new ArrayList<>();
        try (SqlClient client = new SqlClient(server)) {
            for (Example example : page.examples()) {
                String printed;
                boolean succeeded = true;
                try {
                    QueryResult result = client.run(example.statement());
                    printed = TextTable.format(result.columns(), result.rows());
                }
                catch (SandboxException e) {
                    printed = String.valueOf(e.getMessage());
                    succeeded = false;
                }
                boolean isRight = example.output().isPresent() ? example.output().get().matches(printed) : succeeded;
                if (!isRight) {
                    String shown = example.output().map(ShownOutput::text).orElse("");
                    failures.add("\n%s runs:\n%s\nIt shows:\n%sThe server gives:\n%s\n".formatted(page.file().getFileName(), example.statement(), shown, printed));
                }
            }
        }
        return failures;
    }

    private static boolean resolves(Path from, String link)
            throws IOException
    {
        List<String> parts = Splitter.on('#').splitToList(link);
        Path target = parts.getFirst().isEmpty() ? from : from.resolveSibling(parts.getFirst());
        return Files.exists(target) && (parts.size() == 1 || ManualPage.read(target).anchors().contains(parts.getLast()));
    }

    private static List<ManualPage> pages()
            throws IOException
    {
        List<ManualPage> pages = new ArrayList<>();
        pages.add(ManualPage.read(readme()));
        pages.add(ManualPage.read(readme().resolveSibling("CHANGELOG.md")));
        try (Stream<Path> files = Files.list(readme().resolveSibling("docs"))) {
            for (Path file : files.filter(page -> page.toString().endsWith(".md")).sorted().toList()) {
                pages.add(ManualPage.read(file));
            }
        }
        return pages;
    }

    private static List<Path> sourceFiles()
            throws IOException
    {
        Path checkout = Build.current().checkout();
        List<Path> directories = new ArrayList<>(Stream.of("bin", "docker", "etc").map(checkout::resolve).toList());
        try (Stream<Path> modules = Files.list(checkout)) {
            modules.map(module -> module.resolve("src/main")).filter(Files::isDirectory).forEach(directories::add);
        }
        List<Path> sources = new ArrayList<>();
        for (Path directory : directories) {
            try (Stream<Path> files = Files.walk(directory)) {
                files.filter(Files::isRegularFile).forEach(sources::add);
            }
        }
        return sources;
    }

    private static Path readme()
    {
        return Build.current().checkout().resolve("README.md");
    }
}
