package io.trino.plugin.icebergmv.testing;

import com.google.common.collect.ImmutableMap;
import com.google.common.io.Resources;
import io.trino.metadata.InternalFunctionBundle;
import io.trino.plugin.iceberg.IcebergPlugin;
import io.trino.plugin.icebergmv.testing.aws.AwsClients;
import io.trino.plugin.icebergmv.testing.aws.GlueQueryRunners;
import io.trino.plugin.icebergmv.testing.aws.GlueStandIn;
import io.trino.plugin.icebergmv.testing.aws.S3StandIn;
import io.trino.server.BasicQueryInfo;
import io.trino.spi.QueryId;
import io.trino.testing.MaterializedResult;
import io.trino.testing.QueryRunner;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import software.amazon.awssdk.services.glue.GlueClient;
import software.amazon.awssdk.services.glue.model.Table;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

import static com.google.common.base.Suppliers.memoize;
import static io.trino.testing.assertions.Assert.assertEventually;
import static java.util.concurrent.Executors.newVirtualThreadPerTaskExecutor;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * A schema with table {@code sales}, dropped after the test, on a shared server with Glue, file-based access control and {@link Gate}.
 * Its files are local, unless a location is in {@link #S3}. That server's scheduler runs only when a test makes it.
 */
public final class GlueLake
        implements AfterEachCallback
{
    public static final GlueStandIn GLUE = new GlueStandIn();
    public static final S3StandIn S3 = new S3StandIn();
    public static final String TOTALS = "SELECT shop, sum(gate(amount)) AS total FROM sales GROUP BY shop";

    private static final Supplier<QueryRunner> SERVER = memoize(GlueLake::start);
    private static final Executor CLIENTS = newVirtualThreadPerTaskExecutor();

    private final Lake lake = new Lake(server());

    public GlueLake()
    {
        lake.set("refresh_policy", "INCREMENTAL");
        lake.setViewsSmall(false);
        lake.run("CREATE TABLE sales AS SELECT shop, CAST(amount AS bigint) AS amount FROM (VALUES (VARCHAR 'a', 1), ('b', 20)) t(shop, amount)");
    }

    public static QueryRunner server()
    {
        return SERVER.get();
    }

    /**
     * A cluster on the shared server's Glue and files.
     */
    public static LakeQueryRunner.Builder anotherCluster()
    {
        return builder(_ -> LakeQueryRunner.warehouse(server()));
    }

    public static CompletableFuture<MaterializedResult> inBackground(Lake lake, String sql)
    {
        return CompletableFuture.supplyAsync(() -> lake.query(sql), CLIENTS);
    }

    public static List<QueryId> runningQueries(QueryRunner runner, String user)
    {
        return runner.getCoordinator().getDispatchManager().getQueries().stream()
                .filter(query -> !query.getState().isDone() && query.getSession().getUser().equals(user))
                .map(BasicQueryInfo::getQueryId)
                .toList();
    }

    public static void awaitNoQueries(String user)
    {
        assertEventually(() -> assertThat(runningQueries(server(), user)).isEmpty());
    }

    /**
     * Points a Glue entry at another metadata file, and changes nothing else.
     */
    public static void pointAt(Lake lake, String table, String metadataLocation)
    {
        try (GlueClient glue = AwsClients.glueClient(GLUE.endpoint())) {
            Table entry = glue.getTable(request -> request.databaseName(lake.schema()).name(table)).table();
            Map<String, String> parameters = new HashMap<>(entry.parameters());
            parameters.put("metadata_location", metadataLocation);
            glue.updateTable(request -> request.databaseName(lake.schema())
                    .tableInput(input -> input.name(table).tableType(entry.tableType()).storageDescriptor(entry.storageDescriptor()).parameters(parameters)));
        }
    }

    public Lake lake()
    {
        return lake;
    }

    @Override
    public void afterEach(ExtensionContext context)
    {
        boolean wasArmed = Gate.isArmed();
        Gate.onNextCall(null);
        lake.run("DROP SCHEMA ${schema} CASCADE");
        assertThat(wasArmed).as("an action was left waiting at the gate").isFalse();
    }

    private static LakeQueryRunner.Builder builder(UnaryOperator<Path> warehouse)
    {
        return LakeQueryRunner.builder()
                .setCatalog(own -> catalog(warehouse.apply(own)))
                .addLakeProperty("iceberg.allowed-extra-properties", "*")
                .addLakeProperty("mv.pure-functions", "gate")
                .addLakeProperty("hive.metastore.glue.max-error-retries", "3")
                .setSystemAccessControl("file", Map.of("security.config-file", Resources.getResource("access-rules.json").getPath()))
                .setAdditionalSetup(runner -> runner.addFunctions(InternalFunctionBundle.builder().scalars(Gate.class).build()));
    }

    private static Map<String, String> catalog(Path warehouse)
    {
        return ImmutableMap.<String, String>builder()
                .putAll(GlueQueryRunners.glueCatalog(GLUE, warehouse))
                .putAll(S3.catalogProperties())
                .put("s3.max-error-retries", "2")
                .buildOrThrow();
    }

    private static QueryRunner start()
    {
        try {
            QueryRunner runner = builder(own -> own)
                    .addLakeProperty("mv.scheduler.enabled", "false")
                    .setAdditionalModule(OneTaskOptimizers.module())
                    .build();
            SubmittedInOneTask.install(runner);
            runner.installPlugin(new IcebergPlugin());
            runner.createCatalog("stock", "iceberg", catalog(LakeQueryRunner.warehouse(runner)));
            return runner;
        }
        catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
