package io.trino.plugin.icebergmv.testing.aws;

import com.google.common.escape.Escaper;
import com.google.common.xml.XmlEscapers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLDecoder;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static com.google.common.base.Strings.nullToEmpty;
import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;
import static io.trino.plugin.icebergmv.testing.aws.GlueStandIn.ACCESS_KEY;
import static io.trino.plugin.icebergmv.testing.aws.GlueStandIn.REGION;
import static io.trino.plugin.icebergmv.testing.aws.GlueStandIn.SECRET_KEY;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.format.DateTimeFormatter.RFC_1123_DATE_TIME;
import static java.util.concurrent.Executors.newCachedThreadPool;

/**
 * An S3 endpoint in memory, for small objects, that tells who asked for what and can refuse or fail. Every bucket exists.
 */
public final class S3StandIn
        implements AutoCloseable
{
    private static final Pattern CREDENTIAL = Pattern.compile("Credential=([^/]+)/");
    private static final Pattern RANGE = Pattern.compile("bytes=(\\d*)-(\\d*)");
    private static final Pattern KEY = Pattern.compile("<Key>(.*?)</Key>");
    private static final String ENCRYPTION_HEADER = "x-amz-server-side-encryption";
    private static final Escaper XML = XmlEscapers.xmlContentEscaper();

    /**
     * @param operation GET, HEAD, PUT, DELETE or LIST
     * @param path the bucket, and the key or the prefix
     * @param kmsKey empty text unless the request asks for encryption with one
     */
    public record Request(String operation, String path, String accessKey, String kmsKey) {}

    /**
     * Closing ends it.
     */
    public interface Outage
            extends AutoCloseable
    {
        @Override
        void close();
    }

    private record Stored(byte[] content, Instant modified, String encryption) {}

    private final NavigableMap<String, Stored> objects = new ConcurrentSkipListMap<>();
    private final List<Request> requests = Collections.synchronizedList(new ArrayList<>());
    private final List<Predicate<Request>> denials = new CopyOnWriteArrayList<>();
    private final List<Predicate<Request>> failures = new CopyOnWriteArrayList<>();
    private final ExecutorService executor = newCachedThreadPool(Thread.ofPlatform().name("s3-stand-in-", 0).daemon().factory());
    private final AtomicLong requestCount = new AtomicLong();
    private final HttpServer server;
    private volatile Duration latency = Duration.ZERO;

    public S3StandIn()
    {
        try {
            server = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 200, "/", this::handle);
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.setExecutor(executor);
        server.start();
    }

    public URI endpoint()
    {
        return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
    }

    public Map<String, String> catalogProperties()
    {
        return Map.of(
                "fs.s3.enabled", "true",
                "s3.endpoint", endpoint().toString(),
                "s3.path-style-access", "true",
                "s3.region", REGION,
                "s3.aws-access-key", ACCESS_KEY,
                "s3.aws-secret-key", SECRET_KEY);
    }

    public void setLatency(Duration latency)
    {
        this.latency = latency;
    }

    /**
     * A request that deletes many objects counts once.
     */
    public long requestCount()
    {
        return requestCount.get();
    }

    public void deny(Predicate<Request> denied)
    {
        denials.add(denied);
    }

    /**
     * Denies these requests for a while, as S3 Tables always does a delete.
     */
    public Outage refuse(Predicate<Request> denied)
    {
        deny(denied);
        return () -> denials.remove(denied);
    }

    /**
     * Answers these requests with an internal error. An object that was being put is stored all the same, which S3 does not rule out.
     */
    public Outage fail(Predicate<Request> failing)
    {
        failures.add(failing);
        return () -> failures.remove(failing);
    }

    /**
     * The requests so far, refused ones too, for paths at or under a location.
     */
    public List<Request> requests(String location)
    {
        return List.copyOf(requests).stream().filter(request -> request.path().startsWith(path(location))).toList();
    }

    public List<String> objects(String location)
    {
        return List.copyOf(under(path(location)).keySet());
    }

    public void put(String location, byte[] content)
    {
        objects.put(path(location), new Stored(content, Instant.now(), ""));
    }

    public Optional<byte[]> content(String location)
    {
        return Optional.ofNullable(objects.get(path(location))).map(Stored::content);
    }

    /**
     * Removes an object with no request, as a lifecycle rule or a mistake would.
     *
     * @return whether it was there
     */
    public boolean lose(String location)
    {
        return objects.remove(path(location)) != null;
    }

    /**
     * Makes objects look older, for tools that spare recent files.
     */
    public void age(String location, Duration age)
    {
        under(path(location)).replaceAll((_, object) -> new Stored(object.content(), object.modified().minus(age), object.encryption()));
    }

    @Override
    public void close()
    {
        server.stop(0);
        executor.shutdownNow();
    }

    private void handle(HttpExchange exchange)
            throws IOException
    {
        try (exchange) {
            byte[] body = exchange.getRequestBody().readAllBytes();
            requestCount.incrementAndGet();
            sleepUninterruptibly(latency);
            String path = exchange.getRequestURI().getPath().substring(1);
            String bucket = path.split("/")[0] + "/";
            Map<String, String> query = query(exchange);
            String operation = query.containsKey("list-type") ? "LIST" : exchange.getRequestMethod().replace("POST", "DELETE");
            List<String> paths = query.containsKey("delete")
                    ? KEY.matcher(new String(body, UTF_8)).results().map(key -> bucket + key.group(1)).toList()
                    : List.of(operation.equals("LIST") ? bucket + query.getOrDefault("prefix", "") : path);
            List<Request> asked = note(exchange, operation, paths);
            if (denials.stream().anyMatch(denied -> asked.stream().anyMatch(denied))) {
                fail(exchange, 403, "AccessDenied");
                return;
            }
            if (failures.stream().anyMatch(failing -> asked.stream().anyMatch(failing))) {
                if (operation.equals("PUT")) {
                    store(exchange, path, body);
                }
                fail(exchange, 500, "InternalError");
                return;
            }
            switch (operation) {
                case "LIST" -> list(exchange, bucket, paths.getFirst());
                case "PUT" -> put(exchange, path, body);
                case "DELETE" -> {
                    paths.forEach(objects::remove);
                    respond(exchange, 200, "<DeleteResult/>".getBytes(UTF_8));
                }
                default -> get(exchange, path);
            }
        }
    }

    private List<Request> note(HttpExchange exchange, String operation, List<String> paths)
    {
        String accessKey = CREDENTIAL.matcher(header(exchange, "Authorization")).results().map(match -> match.group(1)).findFirst().orElse("");
        List<Request> asked = paths.stream()
                .map(path -> new Request(operation, path, accessKey, header(exchange, "x-amz-server-side-encryption-aws-kms-key-id")))
                .toList();
        requests.addAll(asked);
        return asked;
    }

    private void put(HttpExchange exchange, String path, byte[] body)
            throws IOException
    {
        if (header(exchange, "If-None-Match").equals("*") && objects.containsKey(path)) {
            fail(exchange, 412, "PreconditionFailed");
            return;
        }
        store(exchange, path, body);
        respond(exchange, 200, new byte[0]);
    }

    private void store(HttpExchange exchange, String path, byte[] body)
    {
        byte[] content = header(exchange, "x-amz-content-sha256").startsWith("STREAMING") ? joinChunks(body) : body;
        objects.put(path, new Stored(content, Instant.now(), header(exchange, ENCRYPTION_HEADER)));
    }

    private void get(HttpExchange exchange, String path)
            throws IOException
    {
        Stored object = objects.get(path);
        if (object == null) {
            fail(exchange, 404, "NoSuchKey");
            return;
        }
        int size = object.content().length;
        exchange.getResponseHeaders().set("Last-Modified", RFC_1123_DATE_TIME.format(object.modified().atZone(ZoneOffset.UTC)));
        exchange.getResponseHeaders().set("Content-Length", String.valueOf(size));
        if (!object.encryption().isEmpty()) {
            exchange.getResponseHeaders().set(ENCRYPTION_HEADER, object.encryption());
        }
        Matcher range = RANGE.matcher(header(exchange, "Range"));
        if (!range.matches()) {
            respond(exchange, 200, object.content());
            return;
        }
        boolean isSuffix = range.group(1).isEmpty();
        int start = isSuffix ? Math.max(0, size - Integer.parseInt(range.group(2))) : Integer.parseInt(range.group(1));
        int end = isSuffix || range.group(2).isEmpty() ? size : Math.min(size, Integer.parseInt(range.group(2)) + 1);
        exchange.getResponseHeaders().set("Content-Range", "bytes %s-%s/%s".formatted(start, end - 1, size));
        respond(exchange, 206, Arrays.copyOfRange(object.content(), start, end));
    }

    private void list(HttpExchange exchange, String bucket, String prefix)
            throws IOException
    {
        StringBuilder result = new StringBuilder("<ListBucketResult><IsTruncated>false</IsTruncated>");
        under(prefix).forEach((path, object) -> result.append("<Contents><Key>%s</Key><Size>%s</Size><LastModified>%s</LastModified></Contents>"
                .formatted(XML.escape(path.substring(bucket.length())), object.content().length, object.modified())));
        respond(exchange, 200, result.append("</ListBucketResult>").toString().getBytes(UTF_8));
    }

    private NavigableMap<String, Stored> under(String prefix)
    {
        return objects.subMap(prefix, true, prefix + Character.MAX_VALUE, true);
    }

    // Each chunk is its length in hexadecimal, perhaps a signature, a line break, the bytes and a line break
    private static byte[] joinChunks(byte[] body)
    {
        String text = new String(body, ISO_8859_1);
        ByteArrayOutputStream content = new ByteArrayOutputStream();
        for (int position = 0; ; ) {
            int lineEnd = text.indexOf("\r\n", position);
            int length = Integer.parseInt(text.substring(position, lineEnd).split(";")[0], 16);
            if (length == 0) {
                return content.toByteArray();
            }
            content.write(body, lineEnd + 2, length);
            position = lineEnd + length + 4;
        }
    }

    private static Map<String, String> query(HttpExchange exchange)
    {
        Map<String, String> values = new HashMap<>();
        for (String pair : nullToEmpty(exchange.getRequestURI().getRawQuery()).split("&")) {
            String[] parts = pair.split("=", 2);
            values.put(parts[0], parts.length == 1 ? "" : URLDecoder.decode(parts[1], UTF_8));
        }
        return values;
    }

    private static String header(HttpExchange exchange, String name)
    {
        return nullToEmpty(exchange.getRequestHeaders().getFirst(name));
    }

    private static String path(String location)
    {
        return location.substring("s3://".length());
    }

    private static void fail(HttpExchange exchange, int status, String code)
            throws IOException
    {
        respond(exchange, status, "<Error><Code>%1$s</Code><Message>%1$s</Message></Error>".formatted(code).getBytes(UTF_8));
    }

    private static void respond(HttpExchange exchange, int status, byte[] body)
            throws IOException
    {
        boolean hasBody = body.length > 0 && !exchange.getRequestMethod().equals("HEAD");
        exchange.sendResponseHeaders(status, hasBody ? body.length : -1);
        if (hasBody) {
            exchange.getResponseBody().write(body);
        }
    }
}
