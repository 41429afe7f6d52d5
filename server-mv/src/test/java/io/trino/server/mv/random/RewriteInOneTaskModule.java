package io.trino.server.mv.random;

import com.google.common.base.Ticker;
import com.google.inject.AbstractModule;
import com.google.inject.Binder;
import com.google.inject.Key;
import com.google.inject.Provides;
import com.google.inject.Singleton;
import com.google.inject.util.Modules;
import io.airlift.configuration.ConfigurationAwareModule;
import io.airlift.configuration.ConfigurationFactory;
import io.airlift.testing.TestingTicker;
import io.trino.plugin.icebergmv.testing.OneTaskOptimizers;
import io.trino.server.mv.ExtensionModule;
import io.trino.server.mv.ForRewrite;
import io.trino.server.mv.ViewRewriter;
import io.trino.sql.planner.PlanOptimizers;

import static com.google.inject.multibindings.OptionalBinder.newOptionalBinder;

/**
 * The extension, in front of {@link OneTaskOptimizers}. Its clock stands still, so no verdict depends on the machine's speed.
 */
final class RewriteInOneTaskModule
        implements ConfigurationAwareModule
{
    private final ExtensionModule extension = new ExtensionModule();

    @Override
    public void setConfigurationFactory(ConfigurationFactory configurationFactory)
    {
        extension.setConfigurationFactory(configurationFactory);
    }

    @Override
    public void configure(Binder binder)
    {
        binder.install(Modules.override(extension).with(new Optimizers()));
        newOptionalBinder(binder, Key.get(Ticker.class, ForRewrite.class)).setBinding().toInstance(new TestingTicker());
    }

    private static final class Optimizers
            extends AbstractModule
    {
        @Override
        protected void configure()
        {
            bind(OneTaskOptimizers.class);
        }

        @Provides
        @Singleton
        static PlanOptimizers optimizers(ViewRewriter rewriter, OneTaskOptimizers oneTask)
        {
            oneTask.extendWith(rewriter::addTo);
            return oneTask;
        }
    }
}
