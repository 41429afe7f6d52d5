package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.QueryResult;

import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * A statement's result, with how far a meter moved while it ran.
 */
record MeteredQuery(QueryResult result, Measurement measurement)
{
    static MeteredQuery run(LongSupplier meter, Supplier<QueryResult> query)
    {
        long before = meter.getAsLong();
        QueryResult result = query.get();
        return new MeteredQuery(result, Measurement.of(result).withCount(meter.getAsLong() - before));
    }
}
