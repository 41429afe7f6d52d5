package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.SqlClient;

import java.util.HashSet;
import java.util.List;
import java.util.Set;

import static java.util.stream.Collectors.joining;

/**
 * The tables of one data set, which both connectors read. They are loaded once, and rolled back between suites.
 */
final class Sources
        implements AutoCloseable
{
    private final Site site;
    private final Dataset dataset;
    private final SqlClient client;
    private final Set<View> checkedViews = new HashSet<>();

    Sources(Site site, Dataset dataset, Report report)
    {
        this.site = site;
        this.dataset = dataset;
        client = site.server().connect();
        loadMissing(report);
    }

    Site site()
    {
        return site;
    }

    Dataset dataset()
    {
        return dataset;
    }

    Scale scale()
    {
        return dataset.scale();
    }

    /**
     * A session on Trino's own connector, which makes the changes and gives the expected results.
     */
    SqlClient client()
    {
        return client;
    }

    SqlClient connect(String catalog)
    {
        SqlClient session = site.server().connect();
        session.run("USE %s.%s".formatted(catalog, dataset.schema()));
        return session;
    }

    boolean readsAny(View view, Set<String> tables)
    {
        String inputs = client.run("EXPLAIN (TYPE IO) " + view.queryOnTables()).onlyValue();
        return tables.stream().map("\"table\" : \"%s\""::formatted).anyMatch(inputs::contains);
    }

    /**
     * True once for each view.
     */
    boolean isFirstCheckOf(View view)
    {
        return checkedViews.add(view);
    }

    void reset()
    {
        String changed = "SELECT name, loaded.snapshot_id FROM loaded JOIN (%s) latest USING (name) WHERE loaded.snapshot_id <> latest.snapshot_id";
        client.run(changed.formatted(currentSnapshots(dataset.tableNames()))).rows().forEach(row -> {
            client.run("ALTER TABLE %s EXECUTE rollback_to_snapshot(%s)".formatted(row.getFirst(), row.getLast()));
            client.run("ALTER TABLE %s EXECUTE expire_snapshots(retention_threshold => '0s')".formatted(row.getFirst()));
        });
    }

    @Override
    public void close()
    {
        client.close();
    }

    // The table "loaded" has the first snapshot of each table whose load ended, so an interrupted or narrower run loses nothing
    private void loadMissing(Report report)
    {
        String schema = "iceberg." + dataset.schema();
        if (!client.run("SHOW SCHEMAS FROM iceberg").firstColumn().contains(dataset.schema())) {
            client.run(site.createSchema(schema));
        }
        client.run("USE " + schema);
        client.run("CREATE TABLE IF NOT EXISTS loaded (name varchar, snapshot_id bigint)");
        List<String> loaded = client.run("SELECT name FROM loaded").firstColumn();
        List<Dataset.Table> missing = dataset.tables().stream().filter(table -> !loaded.contains(table.name())).toList();
        for (Dataset.Table table : missing) {
            report.progress("Loading %s.%s".formatted(dataset.schema(), table.name()));
            client.run("DROP TABLE IF EXISTS " + table.name());
            table.statements().forEach(client::run);
            client.run("INSERT INTO loaded " + currentSnapshots(List.of(table.name())));
        }
    }

    private static String currentSnapshots(List<String> tables)
    {
        return tables.stream()
                .map("SELECT '%1$s' AS name, snapshot_id FROM \"%1$s$refs\" WHERE name = 'main'"::formatted)
                .collect(joining(" UNION ALL "));
    }
}
