package io.trino.plugin.icebergmv.sandbox;

import java.time.Duration;
import java.util.List;
import java.util.Random;

import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;

/**
 * The only writer of {@code sales}, so that the answers that it gets between two writes must agree.
 */
final class SoakTraffic
        implements AutoCloseable
{
    private static final int FIRST_ROWS = 100_000;
    private static final int SHOPS = 12;

    private final SoakSite site;
    private final SoakLog log;
    private final Random random;
    private final SqlClient sql;
    private final SqlClient withoutRewrite;
    private int nextId = FIRST_ROWS;
    private volatile String runningQuery = "";

    SoakTraffic(SoakSite site, SoakLog log, Random random)
    {
        this.site = site;
        this.log = log;
        this.random = random;
        this.sql = site.connect();
        this.withoutRewrite = site.connect();
        withoutRewrite.run("SET SESSION lake.query_rewrite = false");
    }

    void createAll()
    {
        sql.run("""
                CREATE TABLE sales AS SELECT id, id %% %s AS shop, id * 37 %% 1000 AS amount
                FROM (SELECT high + low AS id FROM UNNEST(sequence(0, %s, 1000)) a(high), UNNEST(sequence(0, 999)) b(low))""".formatted(SHOPS, FIRST_ROWS - 1));
        sql.run("CREATE TABLE shops AS SELECT name, 'region' || CAST(name %% 3 AS varchar) AS region FROM UNNEST(sequence(0, %s)) t(name)".formatted(SHOPS - 1));
        sql.run("CREATE TABLE bursts AS SELECT BIGINT '3' AS size");
        SoakView.ALL.forEach(view -> sql.run(view.create()));
    }

    /**
     * One write, and enough queries after it that some find the views stale and some fresh.
     */
    void step()
    {
        unlessDown(this::write);
        for (int query = 0; query < 4; query++) {
            SoakView view = SoakView.OF_SALES.get(random.nextInt(SoakView.OF_SALES.size()));
            String whenStale = random.nextBoolean() ? "ALWAYS" : "IF_CHEAPER";
            boolean byName = random.nextInt(3) == 0;
            unlessDown(() -> {
                sql.run("SET SESSION lake.query_rewrite_when_stale = '%s'".formatted(whenStale));
                if (byName) {
                    readByName(view);
                }
                else {
                    queryBaseTables(view);
                }
            });
        }
    }

    /**
     * @return false if a lost data file failed the query
     */
    boolean queryBaseTables(SoakView view)
    {
        int epoch = site.epoch();
        QueryResult result;
        try {
            runningQuery = view.onBaseTables();
            result = sql.run(runningQuery);
        }
        catch (SandboxException e) {
            if (!site.hasBeenUpSince(epoch) || !isFirstFailureOfALostFile(e)) {
                throw e;
            }
            log.note("queries failed by a lost data file", e.getMessage());
            return false;
        }
        finally {
            runningQuery = "";
        }
        compare(result, view, view.onBaseTables());
        log.events.add(sql.viewsUsed(result).isEmpty() ? "queries not rewritten" : "queries rewritten");
        return true;
    }

    boolean isQueryingBaseTablesOf(SoakView view)
    {
        return runningQuery.equals(view.onBaseTables());
    }

    /**
     * Whoever names a view that is damaged or dropped may get an error, but no wrong row.
     *
     * @return whether it could be read
     */
    boolean readByName(SoakView view)
    {
        QueryResult result;
        try {
            result = sql.run("TABLE " + view.name());
        }
        catch (SandboxException e) {
            log.note("reads by name that failed", e.getMessage());
            return false;
        }
        compare(result, view, "TABLE " + view.name());
        log.events.add("reads by name");
        return true;
    }

    /**
     * The view's freshness, and the reason.
     */
    String freshness(SoakView view)
    {
        return sql.run("SELECT freshness || coalesce(': ' || reason, '') || coalesce(': ' || error, '') FROM system.mv_freshness WHERE schema_name = '%s' AND view_name = '%s'"
                .formatted(SoakSite.SCHEMA, view.name())).onlyValue();
    }

    List<String> history()
    {
        return sql.run("SELECT view_name, trigger, state, technique, reason_code, count(*) FROM system.mv_refresh_history GROUP BY 1, 2, 3, 4, 5").sortedRows();
    }

    @Override
    public void close()
    {
        sql.close();
        withoutRewrite.close();
    }

    private void write()
    {
        int id = nextId++;
        int old = random.nextInt(id);
        sql.run(switch (random.nextInt(4)) {
            case 0 -> "UPDATE sales SET shop = %s, amount = %s WHERE id = %s".formatted(random.nextInt(SHOPS), random.nextInt(2000), old);
            case 1 -> "DELETE FROM sales WHERE id BETWEEN %s AND %s".formatted(old, old + 2);
            default -> "INSERT INTO sales VALUES (%s, %s, %s)".formatted(id, random.nextInt(SHOPS), random.nextInt(2000));
        });
        log.events.add("writes");
        if (id % 20 == 0) {
            sql.run("ALTER TABLE sales EXECUTE optimize");
            sql.run("ALTER TABLE sales EXECUTE expire_snapshots(retention_threshold => '3m')");
        }
    }

    private void compare(QueryResult result, SoakView view, String query)
    {
        List<String> right = withoutRewrite.run(view.onBaseTables()).sortedRows();
        if (!result.sortedRows().equals(right)) {
            log.fault("Wrong rows from query %s, %s: %s, not %s".formatted(result.queryId(), query, result.sortedRows(), right));
        }
    }

    // The path of a file has the view's name too, but not after its schema's and a dot
    private boolean isFirstFailureOfALostFile(SandboxException failure)
    {
        return SoakView.ALL.stream()
                .anyMatch(view -> failure.getMessage().contains(SoakSite.SCHEMA + "." + view.name()) && log.lostDataFiles.remove(view.name()));
    }

    private void unlessDown(Runnable statements)
    {
        int epoch = site.epoch();
        if (!site.hasBeenUpSince(epoch)) {
            sleepUninterruptibly(Duration.ofMillis(200));
            return;
        }
        try {
            statements.run();
        }
        catch (SandboxException e) {
            if (site.hasBeenUpSince(epoch)) {
                log.fault("A statement on base tables failed: " + e.getMessage());
            }
        }
    }
}
