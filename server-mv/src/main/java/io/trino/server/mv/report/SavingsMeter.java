package io.trino.server.mv.report;

import com.google.inject.Inject;
import io.trino.connector.CatalogHandle;
import io.trino.execution.QueryInfo;
import io.trino.execution.QueryStats;
import io.trino.metadata.CatalogManager;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.choice.Verdicts.Verdict;
import io.trino.server.mv.shape.BaseScan;
import io.trino.spi.QueryId;
import io.trino.spi.catalog.CatalogName;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.TableScanNode;

import java.util.List;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.joining;

/**
 * Tells the usage log what each query took, once it has finished.
 */
public final class SavingsMeter
{
    private final FinishedQueries queries;
    private final CatalogManager catalogs;
    private final UsageLog log;

    @Inject
    public SavingsMeter(FinishedQueries queries, CatalogManager catalogs, UsageLog log)
    {
        this.queries = queries;
        this.catalogs = catalogs;
        this.log = log;
    }

    public void watch(QueryId id, PlanNode plan, List<Verdict> verdicts)
    {
        List<Verdict> used = verdicts.stream().filter(Verdict::used).toList();
        if (!used.isEmpty() || BaseScan.nodesIn(plan).stream().anyMatch(this::isOurs)) {
            queries.follow(id, this, query -> finished(query, used));
        }
    }

    private boolean isOurs(TableScanNode scan)
    {
        CatalogHandle catalog = scan.getTable().catalogHandle();
        return !catalog.getType().isInternal() && ViewCatalogs.holdsViews(catalogs, catalog.getCatalogName());
    }

    private void finished(QueryInfo query, List<Verdict> used)
    {
        if ("REFRESH MATERIALIZED VIEW".equals(query.getUpdateType())) {
            return;
        }
        QueryStats stats = query.getQueryStats();
        List<CatalogSchemaTableName> tables = query.getReferencedTables().stream()
                .filter(table -> ViewCatalogs.holdsViews(catalogs, new CatalogName(table.getCatalog())))
                .map(table -> new CatalogSchemaTableName(table.getCatalog(), table.getSchema(), table.getTable()))
                .toList();
        tables.forEach(table -> log.read(table, stats.getCreateTime()));
        if (!tables.isEmpty() || !used.isEmpty()) {
            String names = tables.stream().map(CatalogSchemaTableName::toString).sorted().collect(joining(","));
            log.finished(
                    StatementForm.of(names, query.getPreparedQuery().orElse(query.getQuery())),
                    new Effort(stats.getTotalCpuTime().getValue(MILLISECONDS), stats.getElapsedTime().toMillis() - stats.getQueuedTime().toMillis()),
                    used);
        }
    }
}
