package io.trino.plugin.icebergmv.sandbox;

import com.google.common.base.Joiner;
import com.google.common.collect.ImmutableList;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.BindException;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static com.google.common.collect.MoreCollectors.onlyElement;
import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * A real Trino server in a JVM of its own, which loads each plugin in isolation, as an installed one does.
 */
public final class SandboxServer
        implements Closeable
{
    private static final String LOOPBACK = "127.0.0.1";
    private static final String EXTENSION_MAIN_CLASS = "io.trino.server.mv.MvServer";
    private static final Duration POLL_INTERVAL = Duration.ofMillis(100);
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(5);

    private final DataDirectory data;
    private final Process process;
    private final int port;

    private SandboxServer(DataDirectory data, Process process, int port)
    {
        this.data = data;
        this.process = process;
        this.port = port;
    }

    /**
     * Returns once the server takes queries, with its log in {@link ServerSettings#logFile()}.
     */
    public static SandboxServer start(Build build, ServerSettings settings)
            throws IOException, InterruptedException
    {
        return start(build, settings, Map.of());
    }

    /**
     * @param environment variables that the server gets besides this process's own
     */
    public static SandboxServer start(Build build, ServerSettings settings, Map<String, String> environment)
            throws IOException, InterruptedException
    {
        return start(build, settings, Redirect.to(settings.logFile().toFile()), Optional.empty(), environment);
    }

    static SandboxServer start(Build build, ServerSettings settings, Redirect log)
            throws IOException, InterruptedException
    {
        return start(build, settings, log, Optional.empty(), Map.of());
    }

    /**
     * Starts a worker for this coordinator, on the same warehouse. A worker has the plugin, and never the extension.
     */
    public SandboxServer startWorker(Build build, ServerSettings settings)
            throws IOException, InterruptedException
    {
        ServerSettings plain = new ServerSettings(settings.port(), settings.data(), settings.overlays(), false);
        return start(build, plain, Redirect.to(settings.logFile().toFile()), Optional.of(this), Map.of());
    }

    private static SandboxServer start(Build build, ServerSettings settings, Redirect log, Optional<SandboxServer> coordinator, Map<String, String> environment)
            throws IOException, InterruptedException
    {
        int port = freePort(settings.port());
        DataDirectory data = new DataDirectory(settings.data());
        try {
            data.prepare(build, settings.overlays());
            ProcessBuilder builder = new ProcessBuilder(command(build, settings, port, coordinator))
                    .directory(data.workingDirectory().toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(log);
            builder.environment().putAll(environment);
            builder.environment().put("SANDBOX_WAREHOUSE", coordinator.map(SandboxServer::warehouse).orElse(data.warehouse()).toString());
            builder.environment().putIfAbsent("AWS_EC2_METADATA_DISABLED", "true");
            // Trino colours its log by this alone, even in a file
            builder.environment().put("TERM", "dumb");

            SandboxServer server = new SandboxServer(data, builder.start(), port);
            Runtime.getRuntime().addShutdownHook(new Thread(server::stop));
            while (!server.isReady()) {
                if (server.process.waitFor(POLL_INTERVAL)) {
                    throw new SandboxException("Trino did not start: see " + (log.file() == null ? "its log above" : log.file()));
                }
            }
            return server;
        }
        catch (IOException | RuntimeException e) {
            data.close();
            throw e;
        }
    }

    public URI uri()
    {
        return URI.create("http://%s:%s".formatted(LOOPBACK, port));
    }

    /**
     * The value of the line of {@code /metrics} that has this name.
     */
    public long metric(String name)
    {
        try {
            String line = get("/metrics").lines().filter(candidate -> candidate.startsWith(name)).collect(onlyElement());
            return (long) Double.parseDouble(line.substring(line.lastIndexOf(' ')));
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Of the whole process so far, which includes planning, compilation and garbage collection.
     */
    public Duration cpuTime()
    {
        return process.info().totalCpuDuration().orElse(Duration.ZERO);
    }

    public Path warehouse()
    {
        return data.warehouse();
    }

    public SqlClient connect()
    {
        return new SqlClient(uri());
    }

    /**
     * Sends SIGKILL, so that the server finishes nothing.
     */
    void kill()
    {
        process.destroyForcibly().onExit().join();
    }

    int awaitExit()
            throws InterruptedException
    {
        return process.waitFor();
    }

    @Override
    public void close()
            throws IOException
    {
        stop();
        data.close();
    }

    static boolean isFree(int port)
            throws IOException
    {
        try (ServerSocket _ = listen(port)) {
            return true;
        }
        catch (BindException _) {
            return false;
        }
    }

    static int freePort(int port)
            throws IOException
    {
        try (ServerSocket socket = listen(port)) {
            return socket.getLocalPort();
        }
        catch (BindException e) {
            throw new SandboxException("Cannot listen on port %s (%s): choose another with --port".formatted(port, e.getMessage()), e);
        }
    }

    private static ServerSocket listen(int port)
            throws IOException
    {
        return new ServerSocket(port, 1, InetAddress.ofLiteral(LOOPBACK));
    }

    private static List<String> command(Build build, ServerSettings settings, int port, Optional<SandboxServer> coordinator)
            throws IOException
    {
        ImmutableList.Builder<Path> classPath = ImmutableList.builder();
        if (settings.extension()) {
            classPath.add(build.extensionJar());
        }
        classPath.addAll(build.trinoJars()).add(build.sandboxClasses());

        // System properties outrank the configuration files, so no overlay opens the server to the network
        ImmutableList.Builder<String> command = ImmutableList.<String>builder().add(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@etc/jvm.config",
                "-Dconfig=etc/config.properties",
                "-Dlog.levels-file=etc/log.properties",
                "-Dnode.environment=sandbox",
                "-Dnode.data-dir=.",
                "-Dnode.bind-ip=" + LOOPBACK,
                "-Dnode.internal-address=" + LOOPBACK,
                "-Dnode.external-address=" + LOOPBACK,
                "-Dhttp-server.http.port=" + port);
        coordinator.ifPresent(server -> command.add("-Dcoordinator=false", "-Ddiscovery.uri=" + server.uri()));
        command.add("-cp", Joiner.on(File.pathSeparator).join(classPath.build()), "io.trino.plugin.icebergmv.sandbox.ServerMain");
        if (settings.extension()) {
            command.add(EXTENSION_MAIN_CLASS);
        }
        return command.build();
    }

    private boolean isReady()
    {
        try {
            return get("/v1/info").contains("\"starting\":false");
        }
        catch (IOException _) {
            return false;
        }
    }

    private String get(String path)
            throws IOException
    {
        URLConnection connection = uri().resolve(path).toURL().openConnection(Proxy.NO_PROXY);
        connection.setRequestProperty("X-Trino-User", "admin");
        connection.setReadTimeout(10_000);
        try (InputStream response = connection.getInputStream()) {
            return new String(response.readAllBytes(), UTF_8);
        }
    }

    private void stop()
    {
        process.destroy();
        try {
            if (!process.waitFor(STOP_TIMEOUT)) {
                process.destroyForcibly().waitFor();
            }
        }
        catch (InterruptedException _) {
            process.destroyForcibly();
            Thread.currentThread().interrupt();
        }
    }
}
