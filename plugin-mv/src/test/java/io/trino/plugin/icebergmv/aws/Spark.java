package io.trino.plugin.icebergmv.aws;

import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.testing.aws.GlueStandIn.ACCESS_KEY;
import static io.trino.plugin.icebergmv.testing.aws.GlueStandIn.REGION;
import static io.trino.plugin.icebergmv.testing.aws.GlueStandIn.SECRET_KEY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * Apache Spark with Iceberg's GlueCatalog, in a JVM of its own, since it does not run on this one's version of Java.
 */
final class Spark
        implements AutoCloseable
{
    private final Path log;
    private final Process process;
    private final BufferedWriter statements;
    private final BufferedReader answers;

    Spark(AwsServer aws)
            throws IOException
    {
        Path sources = Path.of(System.getProperty("sandbox.checkout"), "testing-spark");
        Path work = Files.createDirectories(sources.resolve("target"));
        log = work.resolve("spark.log");
        ProcessBuilder builder = new ProcessBuilder(
                System.getenv("SPARK_JAVA"),
                "@" + sources.resolve("jvm.options"),
                "-Dspark.sql.catalog.glue.glue.endpoint=" + aws.glue.endpoint(),
                "-Dspark.sql.catalog.glue.s3.endpoint=" + aws.s3.endpoint(),
                "-cp",
                Files.readString(Path.of(System.getenv("SPARK_CLASSPATH_FILE"))).strip(),
                sources.resolve("SparkPrompt.java").toString());
        builder.environment().clear();
        builder.environment().putAll(Map.of(
                "AWS_REGION", REGION,
                "AWS_ACCESS_KEY_ID", ACCESS_KEY,
                "AWS_SECRET_ACCESS_KEY", SECRET_KEY,
                "AWS_EC2_METADATA_DISABLED", "true",
                "SPARK_LOCAL_IP", "127.0.0.1"));
        process = builder.directory(work.toFile()).redirectError(log.toFile()).start();
        statements = process.outputWriter(UTF_8);
        answers = process.inputReader(UTF_8);
    }

    synchronized Result query(String sql)
    {
        try {
            statements.write(sql + "\n");
            statements.flush();
            List<String> lines = answers.lines().takeWhile(line -> !line.isEmpty()).toList();
            assertThat(lines).as("Spark's answer to %s; its log is %s", sql, log).first().asString().startsWith("columns: ");
            return new Result(lines.getFirst().substring("columns: ".length()), lines.stream().skip(1).map(line -> line.substring("row: ".length())).toList());
        }
        catch (IOException e) {
            throw new UncheckedIOException("Spark has ended; its log is " + log, e);
        }
    }

    @Override
    public void close()
    {
        process.destroy();
    }

    record Result(String columns, List<String> rows) {}
}
