package io.trino.plugin.icebergmv.scan.accelerate;

import io.airlift.configuration.Config;
import io.airlift.configuration.ConfigDescription;
import io.airlift.units.DataSize;

import java.nio.file.Path;

public final class FingerprintConfig
{
    private static final int HEAP_SHARE = 16;

    private DataSize maxMemory = DataSize.ofBytes(Runtime.getRuntime().maxMemory() / HEAP_SHARE);
    private DataSize maxDiskSize = DataSize.of(8, DataSize.Unit.GIGABYTE);
    // Trino's launcher passes the node's properties as system properties
    private Path directory = Path.of(
            System.getProperty("node.data-dir", System.getProperty("java.io.tmpdir")),
            "iceberg-mv-fingerprints-" + System.getProperty("user.name"));

    public DataSize getMaxMemory()
    {
        return maxMemory;
    }

    @Config("mv.fingerprints.max-memory")
    @ConfigDescription("The heap that each node may use for the fingerprints of join keys")
    public FingerprintConfig setMaxMemory(DataSize maxMemory)
    {
        this.maxMemory = maxMemory;
        return this;
    }

    public DataSize getMaxDiskSize()
    {
        return maxDiskSize;
    }

    @Config("mv.fingerprints.max-disk-size")
    @ConfigDescription("The disk space that each node may use for the fingerprints of join keys")
    public FingerprintConfig setMaxDiskSize(DataSize maxDiskSize)
    {
        this.maxDiskSize = maxDiskSize;
        return this;
    }

    public Path getDirectory()
    {
        return directory;
    }

    @Config("mv.fingerprints.directory")
    @ConfigDescription("Where each node keeps the fingerprints of join keys across restarts")
    public FingerprintConfig setDirectory(Path directory)
    {
        this.directory = directory;
        return this;
    }
}
