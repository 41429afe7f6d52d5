package io.trino.server.mv;

import com.google.inject.Binder;
import io.airlift.configuration.AbstractConfigurationAwareModule;

public final class RewriteModule
        extends AbstractConfigurationAwareModule
{
    @Override
    protected void setup(Binder binder) {}
}
