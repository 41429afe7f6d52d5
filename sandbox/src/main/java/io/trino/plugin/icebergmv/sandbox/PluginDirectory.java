package io.trino.plugin.icebergmv.sandbox;

import com.google.common.io.MoreFiles;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Fills a server's {@code plugin} directory with links to the packaged plugin and to the jars of Trino's own.
 */
final class PluginDirectory
{
    private static final Map<String, String> SMALL_PLUGINS = Map.of(
            "exchange-filesystem", "io.trino.plugin.exchange.filesystem.FileSystemExchangePlugin",
            "memory", "io.trino.plugin.memory.MemoryPlugin",
            "tpcds", "io.trino.plugin.tpcds.TpcdsPlugin",
            "tpch", "io.trino.plugin.tpch.TpchPlugin");

    private PluginDirectory() {}

    static void create(Build build, Path directory)
            throws IOException
    {
        Files.createDirectories(directory);
        Files.createSymbolicLink(directory.resolve("iceberg_mv"), build.pluginDirectory());

        List<Path> icebergJars = MoreFiles.listFiles(build.pluginDirectory()).stream()
                .filter(jar -> !jar.endsWith("plugin-mv.jar"))
                .toList();
        link(directory.resolve("iceberg"), "io.trino.plugin.iceberg.IcebergPlugin", icebergJars);

        List<Path> sharedJars = build.sandboxJars();
        for (Map.Entry<String, String> plugin : SMALL_PLUGINS.entrySet()) {
            link(directory.resolve(plugin.getKey()), plugin.getValue(), sharedJars);
        }
    }

    private static void link(Path directory, String pluginClass, List<Path> jars)
            throws IOException
    {
        // Trino's plugin jars have no service file, and every entry of the directory is on the plugin's class path
        Path services = Files.createDirectories(directory.resolve("services", "META-INF", "services"));
        Files.writeString(services.resolve("io.trino.spi.Plugin"), pluginClass);
        for (int index = 0; index < jars.size(); index++) {
            Path jar = jars.get(index);
            Files.createSymbolicLink(directory.resolve("%03d-%s".formatted(index, jar.getFileName())), jar);
        }
    }
}
