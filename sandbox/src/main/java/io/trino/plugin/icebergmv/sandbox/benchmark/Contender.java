package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.SandboxServer;
import io.trino.plugin.icebergmv.sandbox.SqlClient;

import java.time.Duration;
import java.util.List;

import static java.util.Locale.ENGLISH;

/**
 * One connector, under one refresh policy, with a schema of its own for views over the shared sources.
 */
final class Contender
        implements AutoCloseable
{
    enum Kind
    {
        STOCK, AUTO, INCREMENTAL, FULL;

        String catalog()
        {
            return this == STOCK ? "iceberg" : "lake";
        }

        String schema()
        {
            return "views_" + name().toLowerCase(ENGLISH);
        }
    }

    private final Kind kind;
    private final Sources sources;
    private final SqlClient client;

    Contender(Kind kind, Sources sources)
    {
        this.kind = kind;
        this.sources = sources;
        client = sources.connect(kind.catalog());
        client.run("SET SESSION lake.query_rewrite = false");
        client.run(sources.site().createSchema(kind.schema()));
    }

    /**
     * Removes the views that an interrupted run left.
     */
    static void dropLeftovers(SandboxServer server)
    {
        try (SqlClient client = server.connect()) {
            for (Kind kind : Kind.values()) {
                dropSchema(client, kind);
            }
        }
    }

    void create(View view)
    {
        String properties = kind == Kind.STOCK ? "" : "WITH (refresh_policy = '%s')".formatted(kind);
        for (View link : view.chain()) {
            // Were a stale view inlined, its check would compare the defining query with itself
            String whenStale = link.equals(view) ? "WHEN STALE FAIL" : "";
            client.run("CREATE MATERIALIZED VIEW %s %s %s AS %s".formatted(name(link), whenStale, properties, link.queryIn(kind.schema())));
        }
    }

    void drop(View view)
    {
        view.chain().reversed().forEach(link -> client.run("DROP MATERIALIZED VIEW " + name(link)));
    }

    /**
     * For a view over a view, the sum of both refreshes.
     */
    Measurement refresh(View view)
    {
        Measurement total = Measurement.NOTHING;
        for (View link : view.chain()) {
            Duration cpuBefore = sources.site().server().cpuTime();
            MeteredQuery refresh = MeteredQuery.run(sources.site()::countSoFar, () -> client.run("REFRESH MATERIALIZED VIEW " + name(link)));
            total = total.plus(refresh.measurement().withServerCpu(sources.site().server().cpuTime().minus(cpuBefore)));
            if (kind != Kind.STOCK) {
                total = total.noting(List.of(client.technique(refresh.result(), kind.schema(), link.name())));
            }
        }
        return total;
    }

    Fingerprint storedRows(View view)
    {
        return Fingerprint.of(client, "SELECT * FROM " + name(view), view.tolerances());
    }

    void checkAgainstDefinition(View view)
    {
        check(view, Fingerprint.ofDefinition(sources.client(), view));
    }

    void check(View view, Fingerprint expected)
    {
        storedRows(view).checkMatches("view %s under %s".formatted(view.name(), kind), expected);
    }

    String name(View view)
    {
        return "%s.\"%s\"".formatted(kind.schema(), view.name());
    }

    SqlClient client()
    {
        return client;
    }

    @Override
    public void close()
    {
        try (client) {
            dropSchema(client, kind);
        }
    }

    private static void dropSchema(SqlClient client, Kind kind)
    {
        client.run("DROP SCHEMA IF EXISTS %s.%s CASCADE".formatted(kind.catalog(), kind.schema()));
    }
}
