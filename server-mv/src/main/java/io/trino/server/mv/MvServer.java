package io.trino.server.mv;

import com.google.common.collect.ImmutableList;
import com.google.inject.Module;
import io.trino.server.Server;

/**
 * Trino's server with transparent rewrite: the {@code main-class} of {@code bin/launcher.properties}.
 */
public final class MvServer
        extends Server
{
    public static void main(String[] args)
    {
        new MvServer().start(Server.class.getPackage().getImplementationVersion());
    }

    @Override
    protected Iterable<? extends Module> getAdditionalModules()
    {
        return ImmutableList.of(new ExtensionModule());
    }
}
