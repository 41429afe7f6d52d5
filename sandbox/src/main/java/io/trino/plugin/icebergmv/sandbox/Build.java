package io.trino.plugin.icebergmv.sandbox;

import com.google.common.base.Splitter;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

import static java.util.Objects.requireNonNull;

/**
 * Where Maven left the parts of a server.
 *
 * @param modules the parent of the modules' output, which is the checkout itself unless the build was a quick one
 */
public record Build(Path checkout, Path modules, Path pluginDirectory, Path extensionJar)
{
    public static Build current()
    {
        Path modules = pathProperty("sandbox.build");
        return new Build(
                pathProperty("sandbox.checkout"),
                modules,
                modules.resolve("plugin-mv/target/iceberg_mv"),
                modules.resolve("server-mv/target/server-mv.jar"));
    }

    public Path defaultEtc()
    {
        return checkout.resolve("etc");
    }

    public Path sandboxClasses()
    {
        return modules.resolve("sandbox/target/classes");
    }

    public List<Path> trinoJars()
            throws IOException
    {
        return readClassPath(modules.resolve("server-mv/target/trino.classpath"));
    }

    public List<Path> sandboxJars()
            throws IOException
    {
        return readClassPath(modules.resolve("sandbox/target/sandbox.classpath"));
    }

    private static List<Path> readClassPath(Path file)
            throws IOException
    {
        return Splitter.on(File.pathSeparatorChar).splitToStream(Files.readString(file).strip()).map(Path::of).toList();
    }

    private static Path pathProperty(String name)
    {
        return Path.of(requireNonNull(System.getProperty(name), name + " is not set")).toAbsolutePath().normalize();
    }
}
