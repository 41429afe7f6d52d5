package io.trino.plugin.icebergmv.foreign;

import com.google.inject.Binder;
import com.google.inject.Module;
import io.trino.plugin.hive.metastore.glue.ForGlueHiveMetastore;
import io.trino.plugin.iceberg.CatalogType;
import io.trino.plugin.icebergmv.catalog.MetastoreTrinoViewEntries;
import io.trino.plugin.icebergmv.catalog.TrinoViewConverter;
import io.trino.plugin.icebergmv.catalog.TrinoViewEntries;
import io.trino.plugin.icebergmv.catalog.glue.ForeignEntries;
import io.trino.plugin.icebergmv.catalog.glue.GlueTrinoViewEntries;
import io.trino.plugin.icebergmv.catalog.glue.SecondGlueClient;
import io.trino.spi.procedure.Procedure;
import software.amazon.awssdk.core.interceptor.ExecutionInterceptor;

import java.util.stream.Stream;

import static com.google.inject.Scopes.SINGLETON;
import static com.google.inject.multibindings.Multibinder.newSetBinder;
import static com.google.inject.multibindings.OptionalBinder.newOptionalBinder;

public record ForeignViewsModule(CatalogType catalogType)
        implements Module
{
    @Override
    public void configure(Binder binder)
    {
        Stream.of(ForeignEntries.class, ForeignViews.class, TrinoViewConverter.class).forEach(type -> binder.bind(type).in(SINGLETON));
        newSetBinder(binder, Procedure.class).addBinding().toProvider(ConvertProcedure.class).in(SINGLETON);
        newOptionalBinder(binder, AwsRefreshTasks.class);
        if (catalogType != CatalogType.GLUE) {
            binder.bind(TrinoViewEntries.class).to(MetastoreTrinoViewEntries.class).in(SINGLETON);
            return;
        }
        binder.bind(TrinoViewEntries.class).to(GlueTrinoViewEntries.class).in(SINGLETON);
        binder.bind(SecondGlueClient.class).in(SINGLETON);
        binder.bind(AwsRefreshTasks.class).in(SINGLETON);
        newSetBinder(binder, ExecutionInterceptor.class, ForGlueHiveMetastore.class).addBinding().to(ForeignEntries.class);
    }
}
