package io.trino.plugin.icebergmv.sandbox;

import com.google.common.collect.Lists;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * One of the commands in {@code bin}, run as a user would.
 */
final class RunningCommand
        implements AutoCloseable
{
    private final Process process;
    private final BufferedReader output;

    RunningCommand(String name, Object... arguments)
            throws IOException
    {
        this(Map.of(), name, arguments);
    }

    RunningCommand(Map<String, String> environment, String name, Object... arguments)
            throws IOException
    {
        String script = Build.current().checkout().resolve("bin", name).toString();
        ProcessBuilder builder = new ProcessBuilder(Lists.asList(script, Arrays.stream(arguments).map(String::valueOf).toArray(String[]::new)));
        builder.environment().putAll(environment);
        process = builder.redirectErrorStream(true).start();
        output = process.inputReader(UTF_8);
    }

    String awaitExit(int expectedStatus)
            throws InterruptedException
    {
        String text = output.lines().collect(joining("\n"));
        assertThat(process.waitFor()).as(text).isEqualTo(expectedStatus);
        return text;
    }

    /**
     * Returns the first group of the first line that matches.
     */
    String awaitLine(String regex)
            throws IOException
    {
        Pattern pattern = Pattern.compile(regex);
        StringBuilder seen = new StringBuilder();
        for (String line = output.readLine(); line != null; line = output.readLine()) {
            Matcher matcher = pattern.matcher(line);
            if (matcher.matches()) {
                return matcher.group(1);
            }
            seen.append(line).append('\n');
        }
        throw new AssertionError("No line matches '%s' in:\n%s".formatted(regex, seen));
    }

    /**
     * Sends SIGTERM and waits.
     */
    @Override
    public void close()
    {
        process.toHandle().destroy();
        process.onExit().join();
    }
}
