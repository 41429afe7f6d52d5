package io.trino.plugin.icebergmv.sandbox.awscheck;

import io.trino.plugin.icebergmv.sandbox.SandboxException;
import io.trino.plugin.icebergmv.sandbox.awscheck.Options.Service;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.awscore.client.builder.AwsClientBuilder;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.athena.AthenaClient;
import software.amazon.awssdk.services.glue.GlueClient;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.utils.SdkAutoCloseable;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The user's account: its clients here, and the settings by which a Trino server reaches it as the same principal.
 */
final class Account
        implements AutoCloseable
{
    private static final Duration CALL_TIMEOUT = Duration.ofMinutes(1);

    private final Options options;
    private final DefaultCredentialsProvider credentials = DefaultCredentialsProvider.builder().build();
    private final GlueClient glue;
    private final S3Client s3;
    private final AthenaClient athena;

    Account(Options options)
    {
        this.options = options;
        try {
            credentials.resolveCredentials();
        }
        catch (RuntimeException e) {
            throw new SandboxException("Found no AWS credentials. Set AWS_PROFILE, or run: eval \"$(aws configure export-credentials --format env)\"", e);
        }
        glue = client(GlueClient.builder(), Service.GLUE);
        s3 = client(S3Client.builder().forcePathStyle(options.endpoint(Service.S3).isPresent()), Service.S3);
        athena = client(AthenaClient.builder(), Service.ATHENA);
    }

    GlueClient glue()
    {
        return glue;
    }

    S3Client s3()
    {
        return s3;
    }

    AthenaClient athena()
    {
        return athena;
    }

    Map<String, String> catalogProperties()
    {
        Map<String, String> properties = new TreeMap<>(Map.of(
                "iceberg.catalog.type", "glue",
                "hive.metastore.glue.region", options.region,
                "fs.s3.enabled", "true",
                "s3.region", options.region));
        options.endpoint(Service.GLUE).ifPresent(endpoint -> properties.put("hive.metastore.glue.endpoint-url", endpoint.toString()));
        options.endpoint(Service.S3).ifPresent(endpoint -> properties.putAll(Map.of("s3.endpoint", endpoint.toString(), "s3.path-style-access", "true")));
        options.kmsKey.ifPresent(key -> properties.putAll(Map.of("s3.sse.type", "KMS", "s3.sse.kms-key-id", key)));
        if (options.lakeFormation) {
            properties.put("mv.lake-formation.enabled", "true");
            options.endpoint(Service.LAKEFORMATION).ifPresent(endpoint -> properties.put("mv.lake-formation.endpoint-url", endpoint.toString()));
        }
        return properties;
    }

    /**
     * For the server's environment, so that no secret is written to a file.
     */
    Map<String, String> credentialVariables()
    {
        AwsCredentials current = credentials.resolveCredentials();
        Map<String, String> variables = new HashMap<>(Map.of("AWS_ACCESS_KEY_ID", current.accessKeyId(), "AWS_SECRET_ACCESS_KEY", current.secretAccessKey()));
        if (current instanceof AwsSessionCredentials session) {
            variables.put("AWS_SESSION_TOKEN", session.sessionToken());
        }
        return variables;
    }

    @Override
    public void close()
    {
        List.of(glue, s3, athena, credentials).forEach(SdkAutoCloseable::close);
    }

    private <B extends AwsClientBuilder<B, C>, C> C client(B builder, Service service)
    {
        options.endpoint(service).ifPresent(builder::endpointOverride);
        return builder.region(Region.of(options.region))
                .credentialsProvider(credentials)
                .overrideConfiguration(configuration -> configuration.apiCallTimeout(CALL_TIMEOUT))
                .build();
    }
}
