package io.trino.server.mv.workload;

import io.trino.Session;
import io.trino.metadata.Metadata;
import io.trino.server.mv.catalog.KnownCatalogs;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.shape.BaseScan;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ColumnHandle;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.PlanNodeId;
import io.trino.sql.planner.plan.TableScanNode;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * What only a query's transaction can tell about one of its scans.
 *
 * @param table its name in the catalog that holds the views
 * @param rows zero if that is not known
 */
record NamedScan(CatalogSchemaTableName table, Map<ColumnHandle, String> columns, long rows)
{
    /**
     * Those of the connector's tables, unless they read an earlier version, which no new view would answer. It loads no table that the query has not.
     */
    static Map<PlanNodeId, NamedScan> findAll(Metadata metadata, Session session, KnownCatalogs knownCatalogs, PlanNode plan)
    {
        ViewCatalogs catalogs = new ViewCatalogs(metadata, session);
        Map<PlanNodeId, NamedScan> scans = new HashMap<>();
        for (TableScanNode node : BaseScan.nodesIn(plan)) {
            knownCatalogs.homeOf(catalogs, node).ifPresent(home -> {
                CatalogSchemaTableName name = metadata.getTableName(session, node.getTable());
                Optional<Long> rows = name.getCatalogName().equals(home)
                        ? catalogs.resolve(home, node).filter(BaseScan::isCurrent).map(BaseScan::rows)
                        : Optional.of(0L);
                rows.ifPresent(count -> {
                    Map<ColumnHandle, String> columns = new HashMap<>();
                    metadata.getColumnHandles(session, node.getTable()).forEach((column, handle) -> columns.put(handle, column));
                    scans.put(node.getId(), new NamedScan(new CatalogSchemaTableName(home, name.getSchemaTableName()), columns, count));
                });
            });
        }
        return scans;
    }
}
