package io.trino.server.mv.advisor;

import com.google.inject.Binder;
import com.google.inject.Module;
import com.google.inject.multibindings.Multibinder;
import io.trino.server.mv.workload.ImportedQueries;
import io.trino.server.mv.workload.ImportedQueriesTable;
import io.trino.server.mv.workload.VisibleWorkload;
import io.trino.server.mv.workload.Watcher;
import io.trino.server.mv.workload.WorkloadTable;
import io.trino.spi.connector.SystemTable;
import io.trino.spi.procedure.Procedure;

import static com.google.inject.Scopes.SINGLETON;
import static com.google.inject.multibindings.Multibinder.newSetBinder;

public final class AdvisorModule
        implements Module
{
    @Override
    public void configure(Binder binder)
    {
        binder.bind(Watcher.class).in(SINGLETON);
        binder.bind(ImportedQueries.class).in(SINGLETON);
        binder.bind(VisibleWorkload.class).in(SINGLETON);
        binder.bind(OwnQueries.class).in(SINGLETON);
        binder.bind(Measurements.class).in(SINGLETON);
        binder.bind(Advisor.class).in(SINGLETON);

        Multibinder<SystemTable> tables = newSetBinder(binder, SystemTable.class);
        tables.addBinding().to(WorkloadTable.class).in(SINGLETON);
        tables.addBinding().to(ImportedQueriesTable.class).in(SINGLETON);
        tables.addBinding().to(RecommendationsTable.class).in(SINGLETON);
        tables.addBinding().to(OmissionsTable.class).in(SINGLETON);
        newSetBinder(binder, Procedure.class).addBinding().toProvider(ImportProcedure.class).in(SINGLETON);
    }
}
