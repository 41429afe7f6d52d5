package io.trino.server.mv.ui;

import com.google.inject.Binder;
import com.google.inject.Module;

import static com.google.inject.Scopes.SINGLETON;
import static io.airlift.jaxrs.JaxrsBinder.jaxrsBinder;

public final class PageModule
        implements Module
{
    @Override
    public void configure(Binder binder)
    {
        binder.bind(ViewerQueries.class).in(SINGLETON);
        jaxrsBinder(binder).bind(PageResource.class);
        jaxrsBinder(binder).bind(ReportResource.class);
    }
}
