package io.trino.plugin.icebergmv.sandbox;

import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

import java.io.Console;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;

import static picocli.CommandLine.ScopeType.INHERIT;

@Command(name = "bin/sandbox", description = "Starts a local Trino server with iceberg_mv, runs a short tour and leaves a SQL prompt.", sortOptions = false)
public final class SandboxCommand
        implements Callable<Integer>
{
    private static final int DEFAULT_PORT = 8080;

    private final Build build = Build.current();

    @Option(names = "--port", paramLabel = "N", scope = INHERIT, description = "The port on 127.0.0.1 (default: 8080)")
    private Optional<Integer> port = Optional.empty();

    @Option(names = "--data", paramLabel = "DIR", scope = INHERIT, description = "Where tables are kept (default: .sandbox/data)")
    private Optional<Path> data = Optional.empty();

    @Option(names = "--etc", paramLabel = "DIR", scope = INHERIT, description = "Configuration files to lay over the defaults")
    private Optional<Path> etc = Optional.empty();

    @Option(names = "--plugin-only", scope = INHERIT, description = "Leave out the extension, and so query rewrite")
    private boolean pluginOnly;

    @Option(names = {"-h", "--help"}, usageHelp = true, scope = INHERIT, description = "Show this help")
    boolean help;

    public static void main(String[] arguments)
    {
        System.exit(Commands.execute(new SandboxCommand(), arguments));
    }

    @Override
    public Integer call()
            throws IOException, InterruptedException
    {
        // The tour needs no particular port
        ServerSettings settings = settings(SandboxServer.isFree(DEFAULT_PORT) ? DEFAULT_PORT : 0);
        System.out.println("Starting Trino. Its log is " + settings.logFile());
        try (SandboxServer server = SandboxServer.start(build, settings); SqlClient client = server.connect()) {
            announce(server);
            new Tour(client, System.out).run(server.uri(), settings.extension());
            Console console = System.console();
            if (console != null && console.isTerminal()) {
                Prompt.run(client, console);
            }
        }
        return 0;
    }

    @Command(description = "Runs the server in the foreground, with no tour.", sortOptions = false)
    int serve()
            throws IOException, InterruptedException
    {
        try (SandboxServer server = SandboxServer.start(build, settings(DEFAULT_PORT), Redirect.INHERIT)) {
            announce(server);
            return server.awaitExit();
        }
    }

    private ServerSettings settings(int defaultPort)
    {
        return new ServerSettings(port.orElse(defaultPort), data.orElse(build.checkout().resolve(".sandbox", "data")), etc.stream().toList(), !pluginOnly);
    }

    private static void announce(SandboxServer server)
    {
        System.out.println("Trino is ready at " + server.uri());
    }
}
