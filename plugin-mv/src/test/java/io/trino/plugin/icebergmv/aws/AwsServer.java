package io.trino.plugin.icebergmv.aws;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.plugin.hive.HivePlugin;
import io.trino.plugin.icebergmv.testing.Lake;
import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.plugin.icebergmv.testing.aws.GlueCall;
import io.trino.plugin.icebergmv.testing.aws.GlueStandIn;
import io.trino.plugin.icebergmv.testing.aws.Injection;
import io.trino.plugin.icebergmv.testing.aws.LakeFormationStandIn;
import io.trino.plugin.icebergmv.testing.aws.RefreshTasksStandIn;
import io.trino.plugin.icebergmv.testing.aws.S3StandIn;
import io.trino.testing.QueryRunner;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

import static com.google.common.base.Suppliers.memoize;
import static io.trino.plugin.icebergmv.testing.aws.GlueQueryRunners.addStockCatalog;

/**
 * One coordinator and one worker on stand-ins for Glue, S3 and Lake Formation, which the tests of this package share.
 * Catalog {@code lake} is this connector, and {@code iceberg} is Trino's own on the same Glue.
 */
final class AwsServer
{
    static final String OTHER_ACCOUNT = "210987654321";
    static final String KMS_KEY = "alias/lake";

    private static final Supplier<AwsServer> SHARED = memoize(() -> {
        try {
            return new AwsServer();
        }
        catch (Exception e) {
            throw new IllegalStateException(e);
        }
    });

    final GlueStandIn glue = new GlueStandIn();
    final S3StandIn s3 = new S3StandIn();
    final RefreshTasksStandIn refreshTasks = new RefreshTasksStandIn(glue);
    final LakeFormationStandIn lakeFormation = new LakeFormationStandIn(glue, s3);
    final QueryRunner runner;

    private final Set<String> catalogs = new HashSet<>();

    private AwsServer()
            throws Exception
    {
        runner = LakeQueryRunner.builder()
                .setCatalog(_ -> onGlue(Map.of(
                        "mv.catalog-aliases", "Iceberg, elsewhere",
                        "iceberg.register-table-procedure.enabled", "true",
                        "hive.metastore.glue.skip-archive", "false")))
                .setWorkerCount(1)
                .addCoordinatorProperty("node-scheduler.include-coordinator", "false")
                .build();
        addStockCatalog(runner, onGlue(Map.of()));
        runner.installPlugin(new HivePlugin());
    }

    static AwsServer get()
    {
        return SHARED.get();
    }

    Lake newLake()
    {
        return newLake(LakeQueryRunner.CATALOG);
    }

    /**
     * On tables this small a full refresh is the cheaper, so the session asks for incremental ones.
     */
    Lake newLake(String catalog)
    {
        Lake lake = new Lake(runner, catalog);
        lake.set("refresh_policy", "INCREMENTAL");
        return lake;
    }

    /**
     * Adds a catalog the first time that it is asked for.
     */
    synchronized String catalog(String name, String connector, Supplier<Map<String, String>> properties)
    {
        if (!catalogs.contains(name)) {
            runner.createCatalog(name, connector, properties.get());
            catalogs.add(name);
        }
        return name;
    }

    /**
     * A catalog in another account, with Lake Formation, that encrypts what it writes.
     */
    String governedCatalog()
    {
        return catalog("governed", "iceberg_mv", () -> onGlue(Map.of(
                "mv.lake-formation.enabled", "true",
                "mv.lake-formation.endpoint-url", glue.endpoint().toString(),
                "hive.metastore.glue.catalogid", OTHER_ACCOUNT,
                "s3.sse.type", "KMS",
                "s3.sse.kms-key-id", KMS_KEY)));
    }

    /**
     * Adds catalog {@code hive}, which redirects Iceberg tables to {@code lake}.
     */
    void addHiveCatalog()
    {
        catalog(
                "hive",
                "hive",
                () -> Maps.filterKeys(
                        onGlue(Map.of("hive.metastore", "glue", "hive.iceberg-catalog-name", "lake")),
                        key -> !key.equals("iceberg.catalog.type")));
    }

    Map<String, String> onGlue(Map<String, String> more)
    {
        return ImmutableMap.<String, String>builder()
                .putAll(GlueStandIn.catalogProperties(glue.endpoint()))
                .put("hive.metastore.glue.default-warehouse-dir", "s3://lake/warehouse")
                .putAll(s3.catalogProperties())
                .putAll(more)
                .buildKeepingLast();
    }

    /**
     * The operations that name this database, of those called while the action ran.
     */
    List<String> glueCalls(String database, Runnable action)
    {
        List<String> calls = Collections.synchronizedList(new ArrayList<>());
        Predicate<GlueCall> note = call -> {
            if (call.request().toString().contains(database)) {
                calls.add(call.operation());
            }
            return false;
        };
        try (Injection _ = glue.injectOnce(note, Supplier::get)) {
            action.run();
        }
        return List.copyOf(calls);
    }
}
