package io.trino.server.mv;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.google.common.base.Splitter;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import static com.google.common.base.Preconditions.checkState;

/**
 * A headless Chromium that can reach only this machine, driven by the WebDriver protocol.
 */
final class Browser
        implements AutoCloseable
{
    private static final JsonMapper JSON = new JsonMapper();
    private static final Pattern STARTED = Pattern.compile("started successfully on port (\\d+)");
    private static final List<String> FLAGS = List.of(
            "--headless",
            "--window-size=1500,1000",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--no-proxy-server",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");

    private final HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).proxy(HttpClient.Builder.NO_PROXY).build();
    private final Process driver;
    private final String session;

    static boolean isInstalled()
    {
        return onPath("chromium").isPresent() && onPath("chromedriver").isPresent();
    }

    Browser()
            throws IOException
    {
        driver = new ProcessBuilder(onPath("chromedriver").orElseThrow().toString(), "--port=0").redirectErrorStream(true).start();
        try {
            String root = "http://127.0.0.1:%s/session".formatted(readPort(driver.inputReader()));
            session = root + "/" + send("POST", root, Map.of("capabilities", Map.of("alwaysMatch", capabilities()))).get("sessionId").asText();
        }
        catch (RuntimeException e) {
            driver.destroy();
            throw e;
        }
    }

    void open(URI address)
    {
        post("url", Map.of("url", address.toString()));
    }

    void forgetCookies()
    {
        send("DELETE", session + "/cookie", Map.of());
    }

    void click(String selector)
    {
        post("element/%s/click".formatted(find(selector)), Map.of());
    }

    void type(String selector, String text)
    {
        post("element/%s/value".formatted(find(selector)), Map.of("text", text));
    }

    JsonNode evaluate(String expression, Object... arguments)
    {
        return post("execute/sync", Map.of("script", "return " + expression, "args", arguments));
    }

    /**
     * The text of each element that the selector matches now.
     */
    List<String> texts(String selector)
    {
        return evaluate("[...document.querySelectorAll(arguments[0])].map(element => element.textContent)", selector).valueStream().map(JsonNode::asText).toList();
    }

    /**
     * The errors that the console has shown since the last call, which include violations of the content security policy.
     */
    List<String> takeErrors()
    {
        return post("se/log", Map.of("type", "browser")).valueStream().map(entry -> entry.get("message").asText()).toList();
    }

    @Override
    public void close()
    {
        try (http) {
            send("DELETE", session, Map.of());
        }
        finally {
            driver.destroy();
        }
    }

    private String find(String selector)
    {
        return post("element", Map.of("using", "css selector", "value", selector)).elements().next().asText();
    }

    private JsonNode post(String command, Map<String, ?> body)
    {
        return send("POST", session + "/" + command, body);
    }

    private JsonNode send(String method, String address, Map<String, ?> body)
    {
        try {
            HttpRequest request = HttpRequest.newBuilder(URI.create(address))
                    .timeout(Duration.ofMinutes(2))
                    .method(method, BodyPublishers.ofString(JSON.writeValueAsString(body)))
                    .build();
            HttpResponse<String> response = http.send(request, BodyHandlers.ofString());
            JsonNode value = JSON.readTree(response.body()).get("value");
            checkState(response.statusCode() == 200, "%s with %s failed: %s", address, body, value.path("message"));
            return value;
        }
        catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    private static Map<String, Object> capabilities()
    {
        List<String> flags = new ArrayList<>(FLAGS);
        // Chromium does not start as root otherwise
        if (System.getProperty("user.name").equals("root")) {
            flags.add("--no-sandbox");
        }
        return Map.of(
                "timeouts", Map.of("implicit", 30_000),
                "goog:loggingPrefs", Map.of("browser", "SEVERE"),
                "goog:chromeOptions", Map.of("binary", onPath("chromium").orElseThrow().toString(), "args", flags));
    }

    private static String readPort(BufferedReader output)
    {
        String port = output.lines()
                .flatMap(line -> STARTED.matcher(line).results())
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("chromedriver did not start"))
                .group(1);
        // A full pipe would stop the driver
        Thread.ofVirtual().start(() -> discard(output));
        return port;
    }

    private static void discard(BufferedReader output)
    {
        try {
            output.transferTo(Writer.nullWriter());
        }
        catch (IOException _) {
            // The driver has ended
        }
    }

    private static Optional<Path> onPath(String program)
    {
        Stream<String> directories = Splitter.on(File.pathSeparatorChar).splitToStream(System.getenv("PATH"));
        return directories.map(directory -> Path.of(directory, program)).filter(Files::isExecutable).findFirst();
    }
}
