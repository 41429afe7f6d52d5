package io.trino.plugin.icebergmv.testing;

import com.google.inject.Injector;
import com.google.inject.Key;
import io.trino.Session;
import io.trino.execution.QueryStats;
import io.trino.plugin.base.session.SessionPropertiesProvider;
import io.trino.plugin.iceberg.IcebergConnector;
import io.trino.plugin.iceberg.IcebergPlugin;
import io.trino.plugin.iceberg.catalog.TrinoCatalogFactory;
import io.trino.plugin.icebergmv.catalog.BackgroundSession;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.spi.Plugin;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.security.Identity;
import io.trino.spi.type.TimeZoneKey;
import io.trino.sql.SqlPath;
import io.trino.testing.MaterializedResult;
import io.trino.testing.QueryRunner;
import io.trino.testing.QueryRunner.MaterializedResultWithPlan;
import org.apache.iceberg.BaseTable;
import org.assertj.core.api.AbstractThrowableAssert;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

import static com.google.common.base.Suppliers.memoize;
import static io.trino.plugin.icebergmv.testing.LakeQueryRunner.CATALOG;
import static io.trino.testing.TestingNames.randomNameSuffix;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * A schema of its own on a server that all tests share. Catalog {@code stock} is Trino's own Iceberg connector on the same tables.
 */
public final class Lake
{
    private static final Supplier<QueryRunner> SERVER = memoize(Lake::start);

    private final QueryRunner server;
    private final String schema;
    private Session session;

    public Lake()
    {
        this(SERVER.get());
    }

    public Lake(QueryRunner server)
    {
        this(server, CATALOG);
    }

    public Lake(QueryRunner server, String catalog)
    {
        this(server, Session.builder(LakeQueryRunner.session()).setCatalog(catalog).setSchema("lake_" + randomNameSuffix()).build());
        run("CREATE SCHEMA " + schema);
    }

    private Lake(QueryRunner server, Session session)
    {
        this.server = server;
        this.schema = session.getSchema().orElseThrow();
        this.session = session;
    }

    /**
     * The same schema, for another user.
     */
    public Lake as(String user)
    {
        return new Lake(server, Session.builder(session).setIdentity(Identity.ofUser(user)).setOriginalIdentity(Identity.ofUser(user)).build());
    }

    /**
     * The same schema, with a SQL path.
     */
    public Lake withPath(String path)
    {
        return new Lake(server, Session.builder(session).setPath(SqlPath.buildPath(path, Optional.empty())).build());
    }

    /**
     * The schema of the same name in another catalog.
     */
    public Lake in(String catalog)
    {
        return new Lake(server, Session.builder(session).setCatalog(catalog).build());
    }

    /**
     * A schema that exists already.
     */
    public Lake inSchema(String name)
    {
        return new Lake(server, Session.builder(session).setSchema(name).build());
    }

    /**
     * The same schema, from another cluster on the same catalog.
     */
    public Lake on(QueryRunner cluster)
    {
        return new Lake(cluster, session);
    }

    /**
     * The same schema, in a session that runs each query and refresh as one task, which is much quicker on tiny tables.
     * A server without {@link OneTaskOptimizers} only uses fewer threads.
     */
    public Lake inOneTask()
    {
        return new Lake(server, OneTaskOptimizers.inOneTask(session));
    }

    public QueryRunner server()
    {
        return server;
    }

    public Session session()
    {
        return session;
    }

    /**
     * On tables this small a full refresh is the cheaper, and would hide any fault in an incremental one.
     */
    public static Lake incremental()
    {
        Lake lake = new Lake();
        lake.set("refresh_policy", "INCREMENTAL");
        lake.setViewsSmall(false);
        return lake;
    }

    /**
     * Whether aggregate views are refreshed as small ones are, or else as large ones, whatever their size.
     */
    public void setViewsSmall(boolean small)
    {
        set("small_view_rows", String.valueOf(small ? Long.MAX_VALUE : 0));
    }

    /**
     * Adds a catalog to the shared server, for a plugin with one connector.
     */
    public static void addCatalog(String name, Plugin plugin)
    {
        SERVER.get().installPlugin(plugin);
        SERVER.get().createCatalog(name, plugin.getConnectorFactories().iterator().next().getName());
    }

    public String schema()
    {
        return schema;
    }

    public void set(String property, String value)
    {
        session = Session.builder(session).setCatalogSessionProperty(session.getCatalog().orElseThrow(), property, value).build();
    }

    public void setUser(String user)
    {
        session = as(user).session;
    }

    public void setSystemProperty(String property, String value)
    {
        session = Session.builder(session).setSystemProperty(property, value).build();
    }

    /**
     * Has Trino plan few stages: on tables this small, the time goes to planning and to starting tasks.
     */
    public void spareStages()
    {
        setSystemProperty("join_distribution_type", "BROADCAST");
        setSystemProperty("scale_writers", "false");
        setSystemProperty("redistribute_writes", "false");
        setSystemProperty("task_concurrency", "2");
    }

    public void setTimeZone(String zone)
    {
        session = Session.builder(session).setTimeZoneKey(TimeZoneKey.getTimeZoneKey(zone)).build();
    }

    /**
     * In each statement, <code>${schema}</code> stands for the schema.
     */
    public void run(String... statements)
    {
        for (String statement : statements) {
            new Lake(server, OneTaskOptimizers.sessionFor(statement, session)).query(statement);
        }
    }

    public MaterializedResult query(String sql)
    {
        return server.execute(session, sql.replace("${schema}", schema));
    }

    public Object value(String sql)
    {
        return query(sql).getOnlyValue();
    }

    public AbstractThrowableAssert<?, ?> assertFails(String sql)
    {
        return assertThatThrownBy(() -> query(sql), "%s", sql);
    }

    /**
     * @param rows each as its values' text, in any order
     */
    public void assertRows(String sql, String... rows)
    {
        assertThat(text(query(sql))).as(sql).containsExactlyInAnyOrder(rows);
    }

    public void assertSameRows(String sql, String oracle)
    {
        MaterializedResult actual = query(sql);
        MaterializedResult expected = inOneTask().query(oracle);
        assertThat(actual.getTypes()).as(sql).isEqualTo(expected.getTypes());
        assertThat(text(actual)).as(sql).containsExactlyInAnyOrderElementsOf(text(expected));
    }

    public long rowsRead(String sql)
    {
        return stats(sql).getProcessedInputPositions();
    }

    public QueryStats stats(String sql)
    {
        MaterializedResultWithPlan result = server.executeWithPlan(session, sql);
        return server.getCoordinator().getQueryManager().getFullQueryInfo(result.queryId()).getQueryStats();
    }

    /**
     * Creates a view that is never inlined, and fills it in one task.
     */
    public View createView(String name, String properties, String query)
    {
        run("CREATE MATERIALIZED VIEW %s WHEN STALE FAIL %s AS %s".formatted(name, properties.isEmpty() ? "" : "WITH (" + properties + ")", query));
        inOneTask().view(name, query).refreshFully("FIRST_REFRESH");
        return view(name, query);
    }

    public View createView(String query)
    {
        return createView("mv", "", query);
    }

    /**
     * A view that exists already.
     */
    public View view(String name, String query)
    {
        return new View(name, query);
    }

    public String freshness(String view)
    {
        return freshnessRow("freshness", view);
    }

    /**
     * The table as another engine has it.
     */
    public BaseTable table(String name)
    {
        Injector injector = ((IcebergConnector) server.getCoordinator().getConnector("stock")).getInjector();
        ConnectorSession background = new BackgroundSession(injector.getInstance(new Key<Set<SessionPropertiesProvider>>() {}));
        return injector.getInstance(TrinoCatalogFactory.class).create(background.getIdentity()).loadTable(background, new SchemaTableName(schema, name));
    }

    private String freshnessRow(String expression, String view)
    {
        return (String) inOneTask()
                .value("SELECT %s FROM system.mv_freshness WHERE schema_name = '${schema}' AND view_name = '%s'".formatted(expression, view));
    }

    private static List<String> text(MaterializedResult result)
    {
        return result.getMaterializedRows().stream()
                .map(row -> row.getFields().stream().map(
                        value -> value instanceof byte[] bytes ? Arrays.toString(bytes) : String.valueOf(value)).collect(joining(", ")))
                .toList();
    }

    private static QueryRunner start()
    {
        try {
            QueryRunner runner = LakeQueryRunner.builder()
                    .addLakeProperty("iceberg.allowed-extra-properties", "*")
                    .setAdditionalModule(OneTaskOptimizers.module())
                    .build();
            runner.installPlugin(new IcebergPlugin());
            runner.createCatalog("stock", "iceberg", LakeQueryRunner.embeddedCatalog(LakeQueryRunner.warehouse(runner)));
            return runner;
        }
        catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    public final class View
    {
        private final String name;
        private final String oracle;

        private View(String name, String oracle)
        {
            this.name = name;
            this.oracle = oracle;
        }

        /**
         * The same view, expected to hold the rows of another query.
         */
        public View expecting(String query)
        {
            return new View(name, query);
        }

        /**
         * Refreshes, and checks the technique and the rows.
         */
        public void refresh(Technique technique)
        {
            assertThat(refreshed("technique || coalesce(' ' || reason_code, '')")).isEqualTo(technique.name());
        }

        /**
         * The same, and gives how many rows the refresh read.
         */
        public long refreshCountingRows(Technique technique)
        {
            long rows = rowsRead("REFRESH MATERIALIZED VIEW " + name);
            inOneTask().assertSameRows("SELECT * FROM " + name, oracle);
            assertHistory("technique", technique.name());
            return rows;
        }

        public void refreshFully(String reasonCode)
        {
            assertThat(refreshed("technique || ' ' || coalesce(reason_code, '')")).isEqualTo("FULL_RECOMPUTE " + reasonCode);
        }

        public void assertFresh()
        {
            assertThat(freshness(name)).isEqualTo("FRESH");
        }

        public void assertStale(String reason)
        {
            assertThat(freshnessRow("freshness || ': ' || coalesce(reason, '')", name))
                    .startsWith("STALE")
                    .contains(reason);
        }

        /**
         * Columns of the last refresh's row in the history.
         */
        public void assertHistory(String columns, String row)
        {
            inOneTask().assertRows(lastRefresh(columns), row);
        }

        private Object refreshed(String column)
        {
            run("REFRESH MATERIALIZED VIEW " + name);
            inOneTask().assertSameRows("SELECT * FROM " + name, oracle);
            return inOneTask().value(lastRefresh(column));
        }

        private String lastRefresh(String columns)
        {
            return "SELECT %s FROM system.mv_refresh_history WHERE schema_name = '${schema}' AND view_name = '%s' ORDER BY query_id DESC LIMIT 1"
                    .formatted(columns, name);
        }
    }
}
