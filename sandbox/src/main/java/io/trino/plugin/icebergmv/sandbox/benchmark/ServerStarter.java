package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.SandboxServer;

import java.io.IOException;

/**
 * For a suite that restarts its server. Each one that it starts has the same data.
 */
interface ServerStarter
{
    SandboxServer start()
            throws IOException, InterruptedException;
}
