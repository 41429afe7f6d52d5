package io.trino.plugin.icebergmv.catalog.glue;

import io.trino.plugin.icebergmv.catalog.EntryMarks;
import software.amazon.awssdk.core.SdkRequest;
import software.amazon.awssdk.core.interceptor.Context;
import software.amazon.awssdk.core.interceptor.ExecutionAttributes;
import software.amazon.awssdk.core.interceptor.ExecutionInterceptor;
import software.amazon.awssdk.services.glue.model.UpdateTableRequest;

/**
 * Glue keeps a limited number of a table's versions, and a view commits all day.
 * This must be bound after Trino's interceptor, which puts the catalog's setting into every request.
 */
public final class GlueArchiveSkipper
        implements ExecutionInterceptor
{
    @Override
    public SdkRequest modifyRequest(Context.ModifyRequest context, ExecutionAttributes attributes)
    {
        if (context.request() instanceof UpdateTableRequest update && update.tableInput().parameters().containsKey(EntryMarks.VIEW_PARAMETER)) {
            return update.toBuilder().skipArchive(true).build();
        }
        return context.request();
    }
}
