package io.trino.plugin.icebergmv.sandbox;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

import static com.google.common.io.MoreFiles.deleteRecursively;
import static com.google.common.io.RecursiveDeleteOption.ALLOW_INSECURE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

/**
 * One server's hold on a data directory. The warehouse lasts; {@code etc} and {@code plugin} are made anew at each start.
 */
final class DataDirectory
        implements Closeable
{
    private final Path root;
    private final FileChannel lock;

    DataDirectory(Path root)
            throws IOException
    {
        this.root = root;
        Files.createDirectories(warehouse());
        lock = FileChannel.open(root.resolve("sandbox.lock"), CREATE, WRITE);
        if (lock.tryLock() == null) {
            lock.close();
            throw new SandboxException("Another sandbox is using %s: stop it, or choose another directory with --data".formatted(root));
        }
    }

    Path warehouse()
    {
        return root.resolve("warehouse");
    }

    Path workingDirectory()
    {
        return root.resolve("trino-home");
    }

    Path etc()
    {
        return workingDirectory().resolve("etc");
    }

    void prepare(Build build, List<Path> overlays)
            throws IOException
    {
        for (Path overlay : overlays) {
            if (!Files.isDirectory(overlay)) {
                throw new SandboxException("No such directory of configuration files: " + overlay);
            }
            if (overlay.toRealPath().startsWith(root.toRealPath().resolve(root.relativize(etc())))) {
                throw new SandboxException("%s is made anew at each start: keep your configuration files elsewhere".formatted(etc()));
            }
        }
        Path plugins = workingDirectory().resolve("plugin");
        for (Path generated : List.of(etc(), plugins)) {
            if (Files.exists(generated)) {
                deleteRecursively(generated, ALLOW_INSECURE);
            }
        }
        EtcDirectory.overlay(build.defaultEtc(), etc());
        for (Path overlay : overlays) {
            EtcDirectory.overlay(overlay, etc());
        }
        PluginDirectory.create(build, plugins);
    }

    @Override
    public void close()
            throws IOException
    {
        lock.close();
    }
}
