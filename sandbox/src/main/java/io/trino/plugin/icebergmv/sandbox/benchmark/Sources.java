package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.SandboxServer;
import io.trino.plugin.icebergmv.sandbox.SqlClient;

import java.util.List;

/**
 * The TPC-H tables of one scale, which both connectors read. They are loaded once, and rolled back between suites.
 */
final class Sources
        implements AutoCloseable
{
    private static final List<String> TABLES = List.of("lineitem", "orders", "partsupp", "part", "customer", "supplier", "nation", "region");

    private final SandboxServer server;
    private final Scale scale;
    private final SqlClient client;

    Sources(SandboxServer server, Scale scale, Report report)
    {
        this.server = server;
        this.scale = scale;
        client = server.connect();
        client.run("CREATE SCHEMA IF NOT EXISTS iceberg." + scale.schema());
        client.run("USE iceberg." + scale.schema());
        if (!client.run("SHOW TABLES").firstColumn().contains("loaded")) {
            report.progress("Loading TPC-H at scale " + scale);
            load();
        }
    }

    Scale scale()
    {
        return scale;
    }

    /**
     * A session on Trino's own connector, which makes all changes and gives the expected results.
     */
    SqlClient client()
    {
        return client;
    }

    SqlClient connect(String catalog)
    {
        SqlClient session = server.connect();
        session.run("USE %s.%s".formatted(catalog, scale.schema()));
        return session;
    }

    void reset()
    {
        for (String table : TABLES) {
            long snapshot = client.run("SELECT snapshot_id FROM loaded WHERE name = '%s'".formatted(table)).onlyNumber();
            if (currentSnapshot(table) != snapshot) {
                client.run("ALTER TABLE %s EXECUTE rollback_to_snapshot(%s)".formatted(table, snapshot));
                client.run("ALTER TABLE %s EXECUTE expire_snapshots(retention_threshold => '0s')".formatted(table));
            }
        }
    }

    @Override
    public void close()
    {
        client.close();
    }

    private void load()
    {
        for (String table : TABLES) {
            client.run("DROP TABLE IF EXISTS " + table);
            client.run("CREATE TABLE %s AS SELECT * FROM tpch.\"sf%s\".%s".formatted(table, scale, table));
        }
        List<String> rows = TABLES.stream().map(table -> "('%s', %s)".formatted(table, currentSnapshot(table))).toList();
        client.run("CREATE TABLE loaded (name, snapshot_id) AS VALUES " + String.join(", ", rows));
    }

    private long currentSnapshot(String table)
    {
        return client.run("SELECT snapshot_id FROM \"%s$refs\" WHERE name = 'main'".formatted(table)).onlyNumber();
    }
}
