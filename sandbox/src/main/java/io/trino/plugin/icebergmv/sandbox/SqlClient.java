package io.trino.plugin.icebergmv.sandbox;

import io.trino.jdbc.QueryStats;
import io.trino.jdbc.TrinoStatement;
import org.jspecify.annotations.Nullable;

import java.net.URI;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;

import static java.util.Objects.requireNonNull;

/**
 * One session, as user {@code admin} in catalog {@code lake}.
 */
public final class SqlClient
        implements AutoCloseable
{
    private final Connection connection;

    SqlClient(URI server)
    {
        try {
            connection = DriverManager.getConnection("jdbc:trino://%s/lake".formatted(server.getAuthority()), "admin", null);
        }
        catch (SQLException e) {
            throw failure(e);
        }
    }

    public QueryResult run(String sql)
    {
        try (Statement statement = connection.createStatement()) {
            AtomicReference<QueryStats> progress = new AtomicReference<>();
            statement.unwrap(TrinoStatement.class).setProgressMonitor(progress::set);
            List<String> columns = new ArrayList<>();
            List<List<@Nullable Object>> rows = new ArrayList<>();

            long start = System.nanoTime();
            boolean isQuery = statement.execute(sql);
            if (isQuery) {
                read(statement.getResultSet(), columns, rows);
            }
            Duration elapsed = Duration.ofNanos(System.nanoTime() - start);

            QueryStats stats = requireNonNull(progress.get(), "the driver reported no progress");
            OptionalLong updateCount = isQuery ? OptionalLong.empty() : OptionalLong.of(statement.getLargeUpdateCount());
            return new QueryResult(
                    stats.getQueryId(),
                    columns,
                    rows,
                    updateCount,
                    elapsed,
                    Duration.ofMillis(stats.getAnalysisTimeMillis() + stats.getPlanningTimeMillis()),
                    Duration.ofMillis(stats.getCpuTimeMillis()),
                    stats.getProcessedRows(),
                    stats.getPhysicalInputBytes());
        }
        catch (SQLException e) {
            throw failure(e);
        }
    }

    /**
     * The technique by which a {@code REFRESH} statement in catalog {@code lake} ran.
     */
    public String technique(QueryResult refresh, String schema, String view)
    {
        return run("SELECT technique FROM lake.system.mv_refresh_history WHERE schema_name = '%s' AND view_name = '%s' AND query_id = '%s'"
                .formatted(schema, view, refresh.queryId()))
                .onlyValue();
    }

    /**
     * The views from which the extension answered a query.
     */
    public List<String> viewsUsed(QueryResult query)
    {
        return run("SELECT view_name FROM system.runtime.mv_rewrites WHERE outcome = 'USED' AND query_id = '%s'".formatted(query.queryId())).firstColumn();
    }

    @Override
    public void close()
    {
        try {
            connection.close();
        }
        catch (SQLException e) {
            throw failure(e);
        }
    }

    private static void read(ResultSet result, List<String> columns, List<List<@Nullable Object>> rows)
            throws SQLException
    {
        for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
            columns.add(result.getMetaData().getColumnLabel(column));
        }
        while (result.next()) {
            List<@Nullable Object> row = new ArrayList<>();
            for (int column = 1; column <= columns.size(); column++) {
                // The text of a date, time or array is Trino's own, unlike that of its JDBC object
                Object value = result.getObject(column);
                row.add(value instanceof Number || value instanceof Boolean ? value : result.getString(column));
            }
            rows.add(row);
        }
    }

    private static SandboxException failure(SQLException cause)
    {
        return new SandboxException(String.valueOf(cause.getMessage()), cause);
    }
}
