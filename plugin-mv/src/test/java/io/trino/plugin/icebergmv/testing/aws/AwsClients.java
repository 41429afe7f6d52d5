package io.trino.plugin.icebergmv.testing.aws;

import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.client.builder.AwsClientBuilder;
import software.amazon.awssdk.awscore.client.builder.AwsSyncClientBuilder;
import software.amazon.awssdk.http.apache.ApacheHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.glue.GlueClient;

import java.net.URI;

import static io.trino.plugin.icebergmv.testing.aws.GlueStandIn.ACCESS_KEY;
import static io.trino.plugin.icebergmv.testing.aws.GlueStandIn.REGION;
import static io.trino.plugin.icebergmv.testing.aws.GlueStandIn.SECRET_KEY;

public final class AwsClients
{
    private AwsClients() {}

    public static GlueClient glueClient(URI endpoint)
    {
        return awsClient(GlueClient.builder(), endpoint);
    }

    public static <B extends AwsClientBuilder<B, C> & AwsSyncClientBuilder<B, C>, C> C awsClient(B builder, URI endpoint)
    {
        return builder.endpointOverride(endpoint)
                .region(Region.of(REGION))
                .credentialsProvider(StaticCredentialsProvider.create(AwsBasicCredentials.create(ACCESS_KEY, SECRET_KEY)))
                .httpClientBuilder(ApacheHttpClient.builder())
                .build();
    }
}
