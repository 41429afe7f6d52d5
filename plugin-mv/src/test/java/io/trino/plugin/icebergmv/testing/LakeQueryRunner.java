package io.trino.plugin.icebergmv.testing;

import com.google.inject.Module;
import io.airlift.log.Level;
import io.airlift.log.Logging;
import io.trino.Session;
import io.trino.plugin.icebergmv.ExtraCatalogs;
import io.trino.plugin.icebergmv.testing.inprocess.InProcessTasksModule;
import io.trino.plugin.tpch.TpchPlugin;
import io.trino.spi.security.Identity;
import io.trino.spi.type.TimeZoneKey;
import io.trino.testing.DistributedQueryRunner;
import io.trino.testing.QueryRunner;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

import static com.google.inject.util.Modules.EMPTY_MODULE;
import static io.trino.testing.TestingSession.testSessionBuilder;

/**
 * A test server with this connector as catalog {@code lake}, on an embedded catalog and local files, and with {@code tpch}.
 */
public final class LakeQueryRunner
{
    public static final String CATALOG = "lake";
    public static final String SCHEMA = "test";

    private LakeQueryRunner() {}

    public static Builder builder()
    {
        return new Builder();
    }

    public static Session session()
    {
        return testSessionBuilder()
                .setCatalog(CATALOG)
                .setSchema(SCHEMA)
                .setTimeZoneKey(TimeZoneKey.UTC_KEY)
                .setIdentity(Identity.ofUser("admin"))
                .build();
    }

    /**
     * Where {@code local:///} is.
     */
    public static Path warehouse(QueryRunner runner)
    {
        return runner.getCoordinator().getBaseDataDir().resolve("warehouse");
    }

    public static Map<String, String> embeddedCatalog(Path warehouse)
    {
        return Map.of(
                "iceberg.catalog.type", "TESTING_FILE_METASTORE",
                "hive.metastore.catalog.dir", "local:///lake",
                "fs.local.enabled", "true",
                "local.location", warehouse.toString(),
                "iceberg.expire-snapshots.min-retention", "0s",
                "iceberg.remove-orphan-files.min-retention", "0s",
                "iceberg.register-table-procedure.enabled", "true");
    }

    public static final class Builder
            extends DistributedQueryRunner.Builder<Builder>
    {
        private final Map<String, String> lakeProperties = new HashMap<>();
        private Function<Path, Map<String, String>> catalog = LakeQueryRunner::embeddedCatalog;
        private Map<String, String> tpchProperties = Map.of("tpch.column-naming", "STANDARD", "tpch.double-type-mapping", "DECIMAL");
        private Module module = EMPTY_MODULE;
        private boolean overHttp;
        private boolean keepsSpans;

        private Builder()
        {
            super(session());
            setWorkerCount(0);
            // Tests run thousands of tiny tasks, whose bookkeeping would take more time than their work
            addExtraProperty("task.info.max-age", "1m");
            addExtraProperty("task.per-operator-cpu-timer-enabled", "false");
        }

        public Builder addLakeProperty(String name, String value)
        {
            lakeProperties.put(name, value);
            return this;
        }

        /**
         * Replaces the embedded catalog's properties, given the warehouse directory.
         */
        public Builder setCatalog(Function<Path, Map<String, String>> catalog)
        {
            this.catalog = catalog;
            return this;
        }

        /**
         * Trino's suites expect TPC-H columns without their prefixes, and doubles in place of decimals.
         */
        public Builder withDefaultTpch()
        {
            tpchProperties = Map.of();
            return this;
        }

        /**
         * Has the nodes talk by HTTP, as real ones do. That is much slower, and needed to inject failures into tasks.
         */
        public Builder overHttp()
        {
            overHttp = true;
            return this;
        }

        /**
         * Without this, {@link QueryRunner#getSpans} is empty.
         */
        public Builder keepSpans()
        {
            keepsSpans = true;
            return this;
        }

        @Override
        public Builder setAdditionalModule(Module module)
        {
            this.module = module;
            return this;
        }

        @Override
        public DistributedQueryRunner build()
                throws Exception
        {
            super.setAdditionalModule(overHttp ? module : new InProcessTasksModule(module));
            addExtraProperty("otel.tracing.sampling-ratio", keepsSpans ? "1" : "0");
            DistributedQueryRunner runner = super.build();
            try {
                Logging.initialize().setLevel("org.apache.iceberg", Level.WARN);
                runner.installPlugin(new TpchPlugin());
                runner.createCatalog("tpch", "tpch", tpchProperties);
                runner.installPlugin(ExtraCatalogs.plugin());
                Map<String, String> properties = new HashMap<>(catalog.apply(Files.createDirectories(warehouse(runner))));
                // A listing in the background would show in the counts of calls
                properties.put("mv.poll-interval", "1d");
                properties.put("mv.fingerprints.directory", runner.getCoordinator().getBaseDataDir().resolve("fingerprints").toString());
                properties.putAll(lakeProperties);
                runner.createCatalog(CATALOG, "iceberg_mv", properties);
                runner.execute("CREATE SCHEMA IF NOT EXISTS " + SCHEMA);
                return runner;
            }
            catch (Throwable e) {
                runner.close();
                throw e;
            }
        }
    }
}
