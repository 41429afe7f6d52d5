package io.trino.plugin.icebergmv.sandbox;

import io.trino.server.Server;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;

/**
 * The entry point of the server's JVM: runs the main class given as the argument, or else plain Trino.
 */
public final class ServerMain
{
    private ServerMain() {}

    public static void main(String[] arguments)
            throws ReflectiveOperationException
    {
        Thread.ofPlatform().name("parent-watcher").daemon().start(ServerMain::exitWithParent);
        if (arguments.length == 0) {
            new Server().start(Server.class.getPackage().getImplementationVersion());
        }
        else {
            Class.forName(arguments[0]).getMethod("main", String[].class).invoke(null, (Object) new String[0]);
        }
    }

    // The pipe closes however the parent ends, so even SIGKILL leaves no server behind
    private static void exitWithParent()
    {
        try {
            System.in.transferTo(OutputStream.nullOutputStream());
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        System.exit(0);
    }
}
