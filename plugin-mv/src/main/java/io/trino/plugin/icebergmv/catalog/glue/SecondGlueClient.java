package io.trino.plugin.icebergmv.catalog.glue;

import com.google.common.collect.Sets;
import com.google.inject.Inject;
import com.google.inject.Provider;
import io.trino.plugin.hive.metastore.glue.ForGlueHiveMetastore;
import io.trino.plugin.hive.metastore.glue.GlueCatalogIdInterceptor;
import io.trino.plugin.hive.metastore.glue.GlueHiveMetastoreConfig;
import io.trino.plugin.hive.metastore.glue.GlueMetastoreModule;
import jakarta.annotation.PreDestroy;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.interceptor.ExecutionInterceptor;
import software.amazon.awssdk.services.glue.GlueClient;

import java.util.Set;
import java.util.function.Supplier;

/**
 * For the calls that Trino's own client refuses when a catalog id is set. Each request must name its catalog itself.
 */
public final class SecondGlueClient
{
    private final Supplier<GlueClient> factory;
    private @Nullable GlueClient client;

    @Inject
    public SecondGlueClient(GlueHiveMetastoreConfig config, @ForGlueHiveMetastore Provider<Set<ExecutionInterceptor>> interceptors)
    {
        this.factory = () -> GlueMetastoreModule.createGlueClient(
                config,
                Sets.filter(interceptors.get(), interceptor -> !(interceptor instanceof GlueCatalogIdInterceptor)));
    }

    public synchronized GlueClient get()
    {
        if (client == null) {
            client = factory.get();
        }
        return client;
    }

    @PreDestroy
    public synchronized void close()
    {
        if (client != null) {
            client.close();
        }
    }
}
