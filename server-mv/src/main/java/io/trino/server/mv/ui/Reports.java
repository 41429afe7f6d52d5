package io.trino.server.mv.ui;

import jakarta.ws.rs.BadRequestException;
import jakarta.ws.rs.NotFoundException;
import jakarta.ws.rs.core.MultivaluedMap;

import static com.google.common.base.Strings.isNullOrEmpty;

/**
 * The only queries that the page can run. They read nothing but system tables, so they are neither rewritten nor counted as workload.
 */
final class Reports
{
    // With many views on one table, a few queries would otherwise fill the list
    private static final String RECENT_REWRITES =
            """
            SELECT * FROM (
                SELECT *,
                    dense_rank() OVER (ORDER BY created DESC, query_id DESC) AS query_number,
                    row_number() OVER (PARTITION BY query_id ORDER BY outcome = 'USED' DESC, catalog_name, schema_name, view_name) AS view_number,
                    count(*) OVER (PARTITION BY query_id) AS view_count
                FROM system.runtime.mv_rewrites)
            WHERE query_number <= 50 AND view_number <= 20
            ORDER BY query_number, view_number
            """;

    private final MultivaluedMap<String, String> parameters;

    Reports(MultivaluedMap<String, String> parameters)
    {
        this.parameters = parameters;
    }

    String sql(String report)
    {
        return switch (report) {
            case "freshness" -> "SELECT * FROM %s ORDER BY schema_name, view_name".formatted(table("mv_freshness"));
            case "lineage" -> "SELECT DISTINCT reader_schema, reader_name, source_catalog, source_schema, source_name, source_type FROM %s WHERE depth > 0"
                    .formatted(table("mv_lineage"));
            case "history" -> "SELECT * FROM %s WHERE %s ORDER BY start_time".formatted(table("mv_refresh_history"), isView());
            case "insights" -> "SELECT * FROM %s WHERE %s".formatted(table("mv_insights"), isView());
            case "sources" -> "SELECT * FROM %s WHERE %s ORDER BY source_catalog, source_schema, source_name".formatted(table("mv_sources"), isView());
            case "view-rewrites" -> "SELECT * FROM system.runtime.mv_rewrites WHERE catalog_name = %s AND %s ORDER BY created DESC LIMIT 10"
                    .formatted(literal("catalog"), isView());
            case "rewrites" -> RECENT_REWRITES;
            case "usage" -> "SELECT * FROM system.runtime.mv_usage";
            case "recommendations" -> "SELECT * FROM system.runtime.mv_recommendations ORDER BY rank";
            case "actions" -> "SELECT * FROM system.runtime.mv_automatic_actions ORDER BY time DESC LIMIT 50";
            default -> throw new NotFoundException("There is no such report");
        };
    }

    private String table(String name)
    {
        return "\"%s\".system.%s".formatted(parameter("catalog").replace("\"", "\"\""), name);
    }

    private String isView()
    {
        return "schema_name = %s AND view_name = %s".formatted(literal("schema"), literal("view"));
    }

    private String literal(String name)
    {
        return "'%s'".formatted(parameter(name).replace("'", "''"));
    }

    private String parameter(String name)
    {
        String value = parameters.getFirst(name);
        if (isNullOrEmpty(value)) {
            throw new BadRequestException("The parameter %s is missing".formatted(name));
        }
        return value;
    }
}
