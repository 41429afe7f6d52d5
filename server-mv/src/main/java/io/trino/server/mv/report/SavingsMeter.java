package io.trino.server.mv.report;

import com.google.inject.Inject;
import com.google.inject.Provider;
import io.trino.execution.QueryInfo;
import io.trino.execution.QueryManager;
import io.trino.execution.QueryState;
import io.trino.execution.QueryStats;
import io.trino.metadata.CatalogManager;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.choice.Verdicts.Verdict;
import io.trino.spi.QueryId;
import io.trino.spi.catalog.CatalogName;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.concurrent.ConcurrentHashMap;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.joining;

/**
 * Tells the usage log what each query took, once it has finished.
 */
public final class SavingsMeter
{
    // It needs the optimizers, which need this
    private final Provider<QueryManager> queries;
    private final CatalogManager catalogs;
    private final UsageLog log;
    private final Map<QueryId, List<Verdict>> running = new ConcurrentHashMap<>();

    @Inject
    public SavingsMeter(Provider<QueryManager> queries, CatalogManager catalogs, UsageLog log)
    {
        this.queries = queries;
        this.catalogs = catalogs;
        this.log = log;
    }

    public void watch(QueryId id, List<Verdict> verdicts)
    {
        QueryManager manager = queries.get();
        // EXPLAIN and SHOW STATS plan their query before they are registered
        if (manager.hasQuery(id) && running.put(id, verdicts.stream().filter(Verdict::used).toList()) == null) {
            try {
                manager.addFinalQueryInfoListener(id, this::finished);
            }
            catch (NoSuchElementException _) {
                running.remove(id);
            }
        }
    }

    private void finished(QueryInfo query)
    {
        List<Verdict> used = running.remove(query.getQueryId());
        if (used == null || query.getState() != QueryState.FINISHED || "REFRESH MATERIALIZED VIEW".equals(query.getUpdateType())) {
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
