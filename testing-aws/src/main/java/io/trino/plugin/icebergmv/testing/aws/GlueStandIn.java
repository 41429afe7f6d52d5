package io.trino.plugin.icebergmv.testing.aws;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSortedMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

import static com.google.common.base.Strings.nullToEmpty;
import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;
import static java.util.concurrent.Executors.newCachedThreadPool;

/**
 * A Glue endpoint on loopback for the real SDK. Unlike moto, it enforces versions, paging and size limits.
 */
public final class GlueStandIn
        implements AutoCloseable
{
    public static final String REGION = "us-east-1";
    public static final String ACCESS_KEY = "testing";
    public static final String SECRET_KEY = "testing";

    private static final ObjectMapper JSON = new ObjectMapper();

    static {
        // Otherwise each response waits some 40 ms for a delayed acknowledgement
        System.setProperty("sun.net.httpserver.nodelay", "true");
    }

    private final GlueData data = new GlueData();
    private final Map<String, UnaryOperator<ObjectNode>> operations = new ConcurrentHashMap<>();
    private final List<Injection> injections = new CopyOnWriteArrayList<>();
    private final Multiset<String> calls = ConcurrentHashMultiset.create();
    private final List<Throwable> crashes = new CopyOnWriteArrayList<>();
    private final ExecutorService executor = newCachedThreadPool(Thread.ofPlatform().name("glue-stand-in-", 0).daemon().factory());
    private final HttpServer server;
    private volatile Duration latency = Duration.ZERO;

    public GlueStandIn()
    {
        operations.put("CreateDatabase", data::createDatabase);
        operations.put("UpdateDatabase", data::updateDatabase);
        operations.put("GetDatabase", data::getDatabase);
        operations.put("GetDatabases", data::getDatabases);
        operations.put("DeleteDatabase", data::deleteDatabase);
        operations.put("CreateTable", data::createTable);
        operations.put("UpdateTable", data::updateTable);
        operations.put("GetTable", data::getTable);
        operations.put("GetTables", data::getTables);
        operations.put("GetTableVersions", data::getTableVersions);
        operations.put("DeleteTable", data::deleteTable);
        try {
            server = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 200, "/", this::handle);
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.setExecutor(executor);
        server.start();
    }

    /**
     * The settings that point an Iceberg catalog at a Glue endpoint for tests.
     */
    public static Map<String, String> catalogProperties(URI endpoint)
    {
        return ImmutableMap.of(
                "iceberg.catalog.type", "glue",
                "hive.metastore.glue.endpoint-url", endpoint.toString(),
                "hive.metastore.glue.region", REGION,
                "hive.metastore.glue.aws-access-key", ACCESS_KEY,
                "hive.metastore.glue.aws-secret-key", SECRET_KEY);
    }

    public URI endpoint()
    {
        return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
    }

    public GlueData data()
    {
        return data;
    }

    /**
     * Adds or replaces an operation, which maps a request to a response or throws {@link GlueError}.
     * Athena's operations can be added too, and Lake Formation's, which are named by their path.
     */
    public void register(String operation, UnaryOperator<ObjectNode> handler)
    {
        operations.put(operation, handler);
    }

    public void setLatency(Duration latency)
    {
        this.latency = latency;
    }

    public Injection injectOnce(Predicate<GlueCall> target, GlueFault fault)
    {
        return inject(target, 1, fault);
    }

    /**
     * Applies the fault to the next calls that match. Where several faults match a call, the earliest takes it.
     */
    public Injection inject(Predicate<GlueCall> target, int times, GlueFault fault)
    {
        Injection injection = new Injection(target, times, fault);
        injections.add(injection);
        return injection;
    }

    /**
     * The operations called, by anyone, while the action ran.
     */
    public Multiset<String> callsDuring(Runnable action)
    {
        Multiset<String> before = ImmutableSortedMultiset.copyOf(calls);
        action.run();
        return ImmutableSortedMultiset.copyOf(Multisets.difference(ImmutableSortedMultiset.copyOf(calls), before));
    }

    public long callCount()
    {
        return calls.size();
    }

    /**
     * @throws IllegalStateException if a hook or an operation crashed, which the code under test may have swallowed
     */
    @Override
    public void close()
    {
        server.stop(0);
        executor.shutdownNow();
        if (!crashes.isEmpty()) {
            throw new IllegalStateException("A Glue hook or operation crashed", crashes.getFirst());
        }
    }

    private void handle(HttpExchange exchange)
            throws IOException
    {
        try (exchange) {
            try {
                respond(exchange, 200, dispatch(readCall(exchange)));
            }
            catch (GlueError error) {
                respond(exchange, error);
            }
            catch (GlueFault.Disconnect _) {
                // Closing an exchange that has no response closes its connection
            }
            catch (RuntimeException | AssertionError crash) {
                crashes.add(crash);
                respond(exchange, new GlueError("StandInCrash", crash.toString()));
            }
        }
    }

    private static GlueCall readCall(HttpExchange exchange)
            throws IOException
    {
        ObjectNode request = JSON.readValue(exchange.getRequestBody().readAllBytes(), ObjectNode.class);
        String target = nullToEmpty(exchange.getRequestHeaders().getFirst("X-Amz-Target"));
        return new GlueCall(target.isEmpty() ? exchange.getRequestURI().getPath().substring(1) : target.substring(target.indexOf('.') + 1), request);
    }

    private ObjectNode dispatch(GlueCall call)
    {
        calls.add(call.operation());
        sleepUninterruptibly(latency);
        UnaryOperator<ObjectNode> operation = operations.get(call.operation());
        if (operation == null) {
            throw new GlueError("UnknownOperationException", "The stand-in lacks operation " + call.operation());
        }
        for (Injection injection : injections) {
            if (injection.claim(call)) {
                return injection.fault().intercept(() -> operation.apply(call.request()));
            }
        }
        return operation.apply(call.request());
    }

    private static void respond(HttpExchange exchange, GlueError error)
            throws IOException
    {
        respond(exchange, error.status(), JSON.createObjectNode().put("__type", error.type()).put("Message", error.getMessage()));
    }

    private static void respond(HttpExchange exchange, int status, ObjectNode response)
            throws IOException
    {
        byte[] body = JSON.writeValueAsBytes(response);
        exchange.getResponseHeaders().set("Content-Type", "application/x-amz-json-1.1");
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
    }
}
