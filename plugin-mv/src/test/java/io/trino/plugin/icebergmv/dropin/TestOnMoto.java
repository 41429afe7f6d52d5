package io.trino.plugin.icebergmv.dropin;

import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.plugin.icebergmv.testing.aws.GlueStandIn;
import io.trino.testing.AbstractTestQueryFramework;
import io.trino.testing.QueryRunner;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.S3Object;

import java.net.URI;
import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.testing.aws.AwsClients.awsClient;
import static io.trino.plugin.icebergmv.testing.aws.GlueQueryRunners.STOCK_CATALOG;
import static io.trino.plugin.icebergmv.testing.aws.GlueQueryRunners.addStockCatalog;
import static io.trino.plugin.icebergmv.testing.aws.GlueStandIn.ACCESS_KEY;
import static io.trino.plugin.icebergmv.testing.aws.GlueStandIn.REGION;
import static io.trino.plugin.icebergmv.testing.aws.GlueStandIn.SECRET_KEY;
import static io.trino.testing.TestingNames.randomNameSuffix;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * On a Glue and an S3 that were written with no knowledge of this project.
 */
@EnabledIfEnvironmentVariable(named = "MOTO_ENDPOINT", matches = ".+", disabledReason = "Start moto_server and set MOTO_ENDPOINT, as .ci/run does")
final class TestOnMoto
        extends AbstractTestQueryFramework
{
    private final String bucket = "lake-" + randomNameSuffix();
    private S3Client s3;

    @Override
    protected QueryRunner createQueryRunner()
            throws Exception
    {
        URI endpoint = URI.create(System.getenv("MOTO_ENDPOINT"));
        s3 = closeAfterClass(awsClient(S3Client.builder().forcePathStyle(true), endpoint));
        s3.createBucket(request -> request.bucket(bucket));
        Map<String, String> properties = ImmutableMap.<String, String>builder()
                .putAll(GlueStandIn.catalogProperties(endpoint))
                .put("hive.metastore.glue.default-warehouse-dir", "s3://%s/warehouse".formatted(bucket))
                .put("fs.s3.enabled", "true")
                .put("s3.endpoint", endpoint.toString())
                .put("s3.path-style-access", "true")
                .put("s3.region", REGION)
                .put("s3.aws-access-key", ACCESS_KEY)
                .put("s3.aws-secret-key", SECRET_KEY)
                .buildOrThrow();
        QueryRunner runner = LakeQueryRunner.builder().setCatalog(_ -> properties).build();
        addStockCatalog(runner, properties);
        return runner;
    }

    @Test
    void testLifeOfAView()
    {
        try (SalesJob job = new SalesJob(getQueryRunner())) {
            job.assertRefresh("FULL_RECOMPUTE");
            job.changeSources();
            job.assertRefresh("GROUP_AGGREGATE");
            job.assertRefresh("NO_OP");
            job.assertHoldsTheResult("%s.%s.summary".formatted(STOCK_CATALOG, job.schema()));

            job.run("ALTER MATERIALIZED VIEW summary RENAME TO test.moved");
            job.changeSources();
            job.run("REFRESH MATERIALIZED VIEW test.moved");
            job.assertHoldsTheResult(STOCK_CATALOG + ".test.moved");

            assertThat(objectsOfTheView()).isNotEmpty();
            job.run("DROP MATERIALIZED VIEW test.moved");
            assertThat(objectsOfTheView()).isEmpty();
        }
    }

    private List<String> objectsOfTheView()
    {
        return s3.listObjectsV2Paginator(request -> request.bucket(bucket)).contents().stream()
                .map(S3Object::key)
                .filter(key -> key.contains("/summary"))
                .toList();
    }
}
