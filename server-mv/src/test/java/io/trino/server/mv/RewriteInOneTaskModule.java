package io.trino.server.mv;

import com.google.common.base.Ticker;
import com.google.inject.AbstractModule;
import com.google.inject.Binder;
import com.google.inject.Key;
import com.google.inject.Provides;
import com.google.inject.Singleton;
import com.google.inject.util.Modules;
import io.airlift.configuration.ConfigurationAwareModule;
import io.airlift.configuration.ConfigurationFactory;
import io.trino.plugin.icebergmv.testing.OneTaskOptimizers;
import io.trino.server.mv.choice.MatchListener;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.Subplan;
import io.trino.server.mv.onenode.OneNodePlanner;
import io.trino.server.mv.screen.Demand;
import io.trino.server.mv.screen.Fit;
import io.trino.server.mv.screen.ViewProfile;
import io.trino.sql.planner.PlanOptimizers;

import static com.google.common.base.Verify.verify;
import static com.google.inject.multibindings.OptionalBinder.newOptionalBinder;

/**
 * The extension, in front of {@link OneTaskOptimizers}. Its clock is the test's, so no verdict depends on the machine's speed.
 */
public final class RewriteInOneTaskModule
        implements ConfigurationAwareModule
{
    private final ExtensionModule extension = new ExtensionModule();
    private final Ticker clock;

    public RewriteInOneTaskModule(Ticker clock)
    {
        this.clock = clock;
    }

    @Override
    public void setConfigurationFactory(ConfigurationFactory configurationFactory)
    {
        extension.setConfigurationFactory(configurationFactory);
    }

    @Override
    public void configure(Binder binder)
    {
        binder.install(Modules.override(extension).with(new Optimizers()));
        newOptionalBinder(binder, Key.get(Ticker.class, ForRewrite.class)).setBinding().toInstance(clock);
        newOptionalBinder(binder, MatchListener.class).setBinding().toInstance(RewriteInOneTaskModule::checkScreen);
    }

    // Every match of every test, which otherwise ends with the verdict ERROR
    private static void checkScreen(Planning planning, Subplan subplan, ViewProfile view)
    {
        Fit fit = Demand.of(planning, subplan).fit(view);
        verify(fit instanceof Fit.Possible, "The screen would rule out a view that matches: %s", fit);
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
        static PlanOptimizers optimizers(ViewRewriter rewriter, OneNodePlanner oneNode, CostlyKeyFilters keyFilters, OneTaskOptimizers oneTask)
        {
            oneTask.extendWith(optimizers -> rewriter.addTo(oneNode.addTo(keyFilters.addTo(optimizers))), OneNodePlanner::isForOneNode);
            return oneTask;
        }
    }
}
