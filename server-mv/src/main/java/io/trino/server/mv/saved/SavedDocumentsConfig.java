package io.trino.server.mv.saved;

import io.airlift.configuration.Config;
import io.airlift.configuration.ConfigDescription;
import org.jspecify.annotations.Nullable;

import java.nio.file.Path;
import java.util.Optional;

public final class SavedDocumentsConfig
{
    private Optional<String> directory = defaultDirectory();

    public Optional<String> getDirectory()
    {
        return directory;
    }

    @Config("mv.data-directory")
    @ConfigDescription("Where the coordinator keeps the workload and the usage of views across restarts")
    public SavedDocumentsConfig setDirectory(@Nullable String directory)
    {
        this.directory = Optional.ofNullable(directory);
        return this;
    }

    // The launcher names the configuration file, and starts the server in its data directory. An embedded server has neither
    private static Optional<String> defaultDirectory()
    {
        return Optional.ofNullable(System.getProperty("node.data-dir"))
                .or(() -> Optional.ofNullable(System.getProperty("config")).map(_ -> "."))
                .map(data -> Path.of(data, "var", "iceberg-mv").toString());
    }
}
