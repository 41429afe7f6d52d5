package io.trino.plugin.icebergmv.testing;

import io.trino.server.SessionPropertyDefaults;
import io.trino.spi.resourcegroups.SessionPropertyConfigurationManagerContext;
import io.trino.spi.session.SessionConfigurationContext;
import io.trino.spi.session.SessionPropertyConfigurationManager;
import io.trino.spi.session.SessionPropertyConfigurationManagerFactory;
import io.trino.testing.QueryRunner;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

import java.util.Map;
import java.util.Optional;

/**
 * During a test, the refreshes that the connector submits on {@link GlueLake}'s server run in one task, as those of {@link Lake#inOneTask} do.
 */
public final class SubmittedInOneTask
        implements BeforeEachCallback, AfterEachCallback
{
    private static final String NAME = "submitted_in_one_task";

    private static volatile boolean isOn;

    static void install(QueryRunner server)
    {
        SessionPropertyDefaults defaults = server.getCoordinator().getSessionPropertyDefaults();
        defaults.addConfigurationManagerFactory(new Defaults());
        defaults.setConfigurationManager(NAME, Map.of());
    }

    static boolean appliesTo(Optional<String> source)
    {
        return isOn && source.equals(Optional.of("iceberg_mv"));
    }

    @Override
    public void beforeEach(ExtensionContext context)
    {
        isOn = true;
    }

    @Override
    public void afterEach(ExtensionContext context)
    {
        isOn = false;
    }

    private static final class Defaults
            implements SessionPropertyConfigurationManagerFactory, SessionPropertyConfigurationManager
    {
        @Override
        public String getName()
        {
            return NAME;
        }

        @Override
        public SessionPropertyConfigurationManager create(Map<String, String> config, SessionPropertyConfigurationManagerContext context)
        {
            return this;
        }

        @Override
        public Map<String, String> getSystemSessionProperties(SessionConfigurationContext context)
        {
            return appliesTo(context.getSource()) ? OneTaskOptimizers.inOneTask(LakeQueryRunner.session()).getSystemProperties() : Map.of();
        }

        @Override
        public Map<String, Map<String, String>> getCatalogSessionProperties(SessionConfigurationContext context)
        {
            return Map.of();
        }
    }
}
