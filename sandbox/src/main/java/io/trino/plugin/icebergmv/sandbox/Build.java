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
public record Build(Path checkout, Path modules)
{
    public static Build current()
    {
        return new Build(pathProperty("sandbox.checkout"), pathProperty("sandbox.build"));
    }

    public Path defaultEtc()
    {
        return checkout.resolve("etc");
    }

    public Path pluginDirectory()
    {
        return output("plugin-mv", "iceberg_mv");
    }

    public Path extensionJar()
    {
        return output("server-mv", "server-mv.jar");
    }

    public Path sandboxClasses()
    {
        return output("sandbox", "classes");
    }

    public List<Path> trinoJars()
            throws IOException
    {
        return readClassPath(output("server-mv", "trino.classpath"));
    }

    public List<Path> sandboxJars()
            throws IOException
    {
        return readClassPath(output("sandbox", "sandbox.classpath"));
    }

    private Path output(String module, String name)
    {
        return modules.resolve(module, "target", name);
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
