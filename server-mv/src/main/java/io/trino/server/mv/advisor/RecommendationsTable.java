package io.trino.server.mv.advisor;

import com.google.inject.Inject;
import io.trino.security.AccessControl;
import io.trino.server.mv.report.Viewer;
import io.trino.server.mv.workload.Term;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.ArrayType;

import java.util.ArrayList;
import java.util.List;

import static io.trino.metadata.MetadataUtil.TableMetadataBuilder.tableMetadataBuilder;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.VarcharType.VARCHAR;
import static io.trino.type.IntervalDayTimeType.INTERVAL_DAY_TIME;

/**
 * A row for each advised view.
 */
final class RecommendationsTable
        extends AdviceTable
{
    private static final ConnectorTableMetadata TABLE = tableMetadataBuilder(new SchemaTableName("runtime", "mv_recommendations"))
            .column("rank", BIGINT)
            .column("catalog_name", VARCHAR)
            .column("schema_name", VARCHAR)
            .column("view_name", VARCHAR)
            .column("view_query", VARCHAR)
            .column("create_statement", VARCHAR)
            .column("query_count", BIGINT)
            .column("cpu_saved", INTERVAL_DAY_TIME)
            .column("estimated_rows", BIGINT)
            .column("estimated_bytes", BIGINT)
            .column("estimated_refresh_cpu", INTERVAL_DAY_TIME)
            .column("tables", new ArrayType(VARCHAR))
            .column("shape_ids", new ArrayType(VARCHAR))
            .build();

    private final Advisor advisor;

    @Inject
    RecommendationsTable(Advisor advisor, AccessControl accessControl, OwnQueries queries)
    {
        super(TABLE, accessControl, queries);
        this.advisor = advisor;
    }

    @Override
    protected List<List<?>> rows(Viewer viewer, TupleDomain<Integer> constraint)
    {
        List<List<?>> rows = new ArrayList<>();
        for (Recommendation view : advisor.advise(AdviceRequest.forReader(viewer.session())).recommendations()) {
            rows.add(List.of(
                    rows.size() + 1L,
                    view.name().getCatalogName(),
                    view.name().getSchemaTableName().getSchemaName(),
                    view.name().getSchemaTableName().getTableName(),
                    view.viewQuery(),
                    view.createStatement(),
                    view.queryCount(),
                    view.cpuSaved().toMillis(),
                    view.estimatedRows(),
                    view.estimatedBytes(),
                    Math.max(1, view.estimatedRefreshCpu().toMillis()),
                    textArray(view.tables().stream().map(Term::quote).toList()),
                    textArray(view.shapes())));
        }
        return rows;
    }
}
