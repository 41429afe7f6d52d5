package io.trino.plugin.icebergmv.catalog.glue;

import io.trino.spi.connector.SchemaTableName;
import software.amazon.awssdk.core.interceptor.Context;
import software.amazon.awssdk.core.interceptor.ExecutionAttributes;
import software.amazon.awssdk.core.interceptor.ExecutionInterceptor;
import software.amazon.awssdk.services.glue.model.Database;
import software.amazon.awssdk.services.glue.model.EntityNotFoundException;
import software.amazon.awssdk.services.glue.model.GetDatabaseRequest;
import software.amazon.awssdk.services.glue.model.GetDatabaseResponse;
import software.amazon.awssdk.services.glue.model.GetDatabasesResponse;
import software.amazon.awssdk.services.glue.model.GetTableRequest;
import software.amazon.awssdk.services.glue.model.GetTableResponse;
import software.amazon.awssdk.services.glue.model.GetTablesRequest;
import software.amazon.awssdk.services.glue.model.GetTablesResponse;
import software.amazon.awssdk.services.glue.model.Table;

import java.util.Optional;

/**
 * Sees the entries that Glue returns to Trino's Iceberg connector, which keeps them to itself. Asking again would cost every table a call.
 */
public abstract class GlueEntryObserver
        implements ExecutionInterceptor
{
    /**
     * @param entry empty if there is none under the name
     */
    protected abstract void observe(SchemaTableName name, Optional<Table> entry);

    protected void observeDatabase(String name, Database database) {}

    @Override
    public final void afterExecution(Context.AfterExecution context, ExecutionAttributes attributes)
    {
        if (context.request() instanceof GetTableRequest request && context.response() instanceof GetTableResponse response) {
            observe(new SchemaTableName(request.databaseName(), request.name()), Optional.of(response.table()));
        }
        if (context.request() instanceof GetDatabaseRequest request && context.response() instanceof GetDatabaseResponse response) {
            observeDatabase(request.name(), response.database());
        }
        if (context.response() instanceof GetDatabasesResponse response) {
            response.databaseList().forEach(database -> observeDatabase(database.name(), database));
        }
        if (context.request() instanceof GetTablesRequest request &&
                !request.hasAttributesToGet() &&
                context.response() instanceof GetTablesResponse response) {
            response.tableList().forEach(entry -> observe(new SchemaTableName(request.databaseName(), entry.name()), Optional.of(entry)));
        }
    }

    @Override
    public final void onExecutionFailure(Context.FailedExecution context, ExecutionAttributes attributes)
    {
        if (context.request() instanceof GetTableRequest request && context.exception() instanceof EntityNotFoundException) {
            observe(new SchemaTableName(request.databaseName(), request.name()), Optional.empty());
        }
    }
}
