package io.trino.server.mv;

import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

final class TestExtensionPackageOrder
{
    private static final String ROOT = MvServer.class.getPackageName();
    private static final List<String> LAYERS = List.of(
            ".expression", ".shape", ".match", ".screen", ".safety", ".catalog", ".choice",
            ".saved", ".report", ".workload", ".advisor", ".automatic", ".onenode", ".ui", "");
    private static final Pattern OWN_CLASS = Pattern.compile(Pattern.quote(ROOT) + "((?:\\.[a-z]+)*)\\.[A-Z]");

    @Test
    void testEachPackageDependsOnlyOnThoseBeforeIt()
            throws IOException
    {
        Path root = Path.of("src/main/java", ROOT.split("\\."));
        List<Path> sources;
        try (Stream<Path> files = Files.walk(root)) {
            sources = files.filter(Files::isRegularFile).toList();
        }
        assertThat(sources).isNotEmpty();
        for (Path source : sources) {
            String layer = source.getParent().equals(root) ? "" : "." + root.relativize(source.getParent());
            assertThat(LAYERS).contains(layer);
            assertThat(source.resolveSibling("package-info.java")).exists();
            List<String> used = OWN_CLASS.matcher(Files.readString(source)).results().map(name -> name.group(1)).toList();
            assertThat(used).as("packages that %s uses", source).isSubsetOf(LAYERS.subList(0, LAYERS.indexOf(layer) + 1));
        }
    }
}
