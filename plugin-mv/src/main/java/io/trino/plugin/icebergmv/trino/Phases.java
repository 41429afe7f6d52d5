package io.trino.plugin.icebergmv.trino;

import com.google.inject.Inject;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.Tracer;
import io.trino.spi.connector.SchemaTableName;

import java.util.function.Supplier;

import static java.util.Locale.ENGLISH;

/**
 * Gives each phase of a refresh or of a stale read a span, under the one that Trino has open for the query.
 */
public final class Phases
{
    public enum Phase
    {
        INSPECT,
        BACKLOG,
        DERIVE,
        PRINT,
        STAGE,
        COMMIT,
        UPKEEP;

        private final String spanName = "mv." + name().toLowerCase(ENGLISH);
    }

    private final Tracer tracer;

    @Inject
    public Phases(Tracer tracer)
    {
        this.tracer = tracer;
    }

    public <T> T trace(Phase phase, SchemaTableName view, Supplier<T> work)
    {
        Span span = tracer.spanBuilder(phase.spanName)
                .setAttribute("trino.schema", view.getSchemaName())
                .setAttribute("trino.table", view.getTableName())
                .startSpan();
        try (var _ = span.makeCurrent()) {
            return work.get();
        }
        catch (RuntimeException e) {
            span.setStatus(StatusCode.ERROR).recordException(e);
            throw e;
        }
        finally {
            span.end();
        }
    }

    public void run(Phase phase, SchemaTableName view, Runnable work)
    {
        trace(phase, view, () -> {
            work.run();
            return phase;
        });
    }
}
