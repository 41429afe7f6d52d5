package io.trino.plugin.icebergmv.testing.inprocess;

import com.google.inject.Binder;
import com.google.inject.Inject;
import com.google.inject.Module;
import com.google.inject.Scopes;
import io.airlift.configuration.ConfigurationAwareModule;
import io.airlift.configuration.ConfigurationFactory;
import io.airlift.http.client.HttpClientConfig;
import io.airlift.json.JsonCodec;
import io.airlift.node.NodeInfo;
import io.opentelemetry.api.trace.Tracer;
import io.trino.FeaturesConfig;
import io.trino.exchange.ExchangeManagerRegistry;
import io.trino.exchange.ExchangeMetricsCollector;
import io.trino.execution.DynamicFiltersCollector.VersionedDynamicFilterDomains;
import io.trino.execution.LocationFactory;
import io.trino.execution.QueryManagerConfig;
import io.trino.execution.TaskInfo;
import io.trino.execution.TaskManagerConfig;
import io.trino.execution.TaskStatus;
import io.trino.operator.DirectExchangeClientConfig;
import io.trino.operator.DirectExchangeClientFactory;
import io.trino.operator.ForExchange;
import io.trino.server.DynamicFilterService;
import io.trino.server.FailTaskRequest;
import io.trino.server.HttpRemoteTaskFactory;
import io.trino.server.TaskUpdateRequest;
import io.trino.server.remotetask.RemoteTaskStats;

import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;

/**
 * Has the nodes of a test cluster call each other's tasks with no HTTP between them, which on tiny tables would cost more than planning and running the query.
 * Plans, handles, splits and pages are still serialized.
 */
public final class InProcessTasksModule
        implements ConfigurationAwareModule
{
    private final Module other;
    private boolean isCoordinator;

    /**
     * @param other installed with this one. A test server takes only one module, and Airlift's combination of two cannot serve a second node
     */
    public InProcessTasksModule(Module other)
    {
        this.other = other;
    }

    @Override
    public void setConfigurationFactory(ConfigurationFactory configuration)
    {
        isCoordinator = Boolean.parseBoolean(configuration.getProperties().get("coordinator"));
        if (other instanceof ConfigurationAwareModule configured) {
            configured.setConfigurationFactory(configuration);
        }
    }

    @Override
    public void configure(Binder binder)
    {
        binder.install(other);
        binder.bind(TaskEndpoint.class).asEagerSingleton();
        binder.bind(DirectExchangeClientFactory.class).to(Exchanges.class).in(Scopes.SINGLETON);
        if (isCoordinator) {
            binder.bind(HttpRemoteTaskFactory.class).to(RemoteTasks.class).in(Scopes.SINGLETON);
        }
    }

    public static final class Exchanges
            extends DirectExchangeClientFactory
    {
        @Inject
        Exchanges(
                NodeInfo node,
                FeaturesConfig features,
                DirectExchangeClientConfig config,
                @ForExchange HttpClientConfig httpConfig,
                @ForExchange ScheduledExecutorService scheduler,
                ExchangeManagerRegistry exchangeManagers,
                Optional<ExchangeMetricsCollector> metrics)
        {
            super(node, features, config, new InProcessClient(), httpConfig, scheduler, exchangeManagers, metrics);
        }
    }

    public static final class RemoteTasks
            extends HttpRemoteTaskFactory
    {
        @Inject
        RemoteTasks(
                QueryManagerConfig queryConfig,
                TaskManagerConfig taskConfig,
                LocationFactory locations,
                JsonCodec<TaskStatus> statuses,
                JsonCodec<VersionedDynamicFilterDomains> domains,
                JsonCodec<TaskInfo> infos,
                JsonCodec<TaskUpdateRequest> updates,
                JsonCodec<FailTaskRequest> failures,
                Tracer tracer,
                RemoteTaskStats stats,
                DynamicFilterService filters)
        {
            super(queryConfig, taskConfig, new InProcessClient(), locations, statuses, domains, infos, updates, failures, tracer, stats, filters);
        }
    }
}
