package io.trino.plugin.icebergmv.sandbox;

import java.nio.file.Path;
import java.util.List;

/**
 * @param port zero for any free port
 * @param overlays directories of configuration files, laid over the defaults in this order
 */
public record ServerSettings(int port, Path data, List<Path> overlays, boolean extension)
{
    public ServerSettings
    {
        if (port < 0 || port > 65535) {
            throw new SandboxException("The port must be between 0 and 65535: " + port);
        }
        data = data.toAbsolutePath().normalize();
        overlays = List.copyOf(overlays);
    }

    public Path logFile()
    {
        return data.resolve("server.log");
    }
}
