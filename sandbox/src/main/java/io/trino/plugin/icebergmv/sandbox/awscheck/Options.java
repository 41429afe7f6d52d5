package io.trino.plugin.icebergmv.sandbox.awscheck;

import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

import java.net.URI;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

final class Options
{
    private static final Pattern PREFIX = Pattern.compile("s3://[a-z0-9][a-z0-9.-]+(/[\\w.=-]+)*/?");

    enum Part
    {
        GLUE,
        VIEWS,
        ATHENA,
    }

    enum Service
    {
        GLUE,
        S3,
        ATHENA,
        LAKEFORMATION,
    }

    @Option(names = "--database", paramLabel = "NAME", required = true, description = "A Glue database that exists. The check's tables go into it")
    String database = "";

    @Option(names = "--prefix", paramLabel = "s3://BUCKET/PATH", required = true, description = "The check's files go into a new directory under it")
    String prefix = "";

    @Option(names = "--region", paramLabel = "NAME", required = true, description = "The region of the database and the bucket")
    String region = "";

    @Option(
            names = "--skip",
            paramLabel = "PART",
            split = ",",
            description = "Parts to leave out: glue, views, athena. Without views, Athena has nothing to read")
    Set<Part> skipped = Set.of();

    @Option(names = "--workgroup", paramLabel = "NAME", description = "The Athena workgroup (default: primary)")
    String workgroup = "primary";

    @Option(names = "--kms-key", paramLabel = "KEY", description = "Encrypt the files with this KMS key, and check that each is")
    Optional<String> kmsKey = Optional.empty();

    @Option(names = "--lake-formation", description = "Use credentials that Lake Formation vends, for a prefix that is registered with it")
    boolean lakeFormation;

    @Option(names = "--aws-view", paramLabel = "NAME", description = "A materialized view in the database that AWS made and refreshed. It is only read")
    Optional<String> awsView = Optional.empty();

    @Option(names = "--endpoint", paramLabel = "SERVICE=URL", description = "Another address for glue, s3, athena or lakeformation. May be repeated")
    Map<Service, URI> endpoints = Map.of();

    @Option(names = "--port", paramLabel = "N", description = "The port of the check's Trino server, on 127.0.0.1 (default: any free one)")
    int port;

    @Option(names = "--data", paramLabel = "DIR", description = "Where that server keeps its settings and its log (default: .sandbox/aws-check)")
    Optional<Path> data = Optional.empty();

    @Option(names = {"-h", "--help"}, usageHelp = true, description = "Show this help")
    boolean help;

    void validate(CommandLine command)
    {
        require(command, database.matches("[a-z0-9_-]+"), "--database must be a name of lower-case letters, digits, hyphens and underscores: " + database);
        require(command,
                PREFIX.matcher(prefix).matches() && !prefix.matches(".*/\\.{1,2}(/.*)?"),
                "--prefix must be like s3://bucket/path, with only letters, digits and _ . = - between the slashes: " + prefix);
        require(command, region.matches("[a-z]+(-[a-z]+)+-\\d+"), "--region must be like us-east-1: " + region);
        kmsKey.ifPresent(key -> require(command, key.matches("[\\w:/-]+"), "--kms-key must be a key's id, ARN or alias: " + key));
        for (URI endpoint : endpoints.values()) {
            require(
                    command,
                    endpoint.getHost() != null && endpoint.toString().matches("https?://.*"),
                    "--endpoint needs an http or https address: " + endpoint);
        }
    }

    boolean runs(Part part)
    {
        return !skipped.contains(part);
    }

    Optional<URI> endpoint(Service service)
    {
        return Optional.ofNullable(endpoints.get(service));
    }

    private static void require(CommandLine command, boolean condition, String message)
    {
        if (!condition) {
            throw new ParameterException(command, message);
        }
    }
}
