package io.trino.server.mv.shape;

import io.trino.metadata.Metadata;
import io.trino.server.mv.expression.Planning;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ColumnHandle;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.TableScanNode;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

import static com.google.common.collect.Maps.toMap;
import static io.trino.sql.planner.optimizations.PlanNodeSearcher.searchFrom;
import static java.util.Objects.requireNonNull;

/**
 * A scan that a view may stand in for, before any of its columns were pruned.
 *
 * @param table its name in the catalog that holds the views, of which the node's may be an alias
 * @param tableId the same for a table under each of its names
 * @param rows in the files of the snapshot that it reads
 * @param isCurrent whether that snapshot is the table's latest
 * @param inCatalog the same scan, with the handles of the catalog that holds the views
 */
public record BaseScan(TableScanNode node, CatalogSchemaTableName table, String tableId, long rows, boolean isCurrent, TableScanNode inCatalog)
{
    public static List<TableScanNode> nodesIn(PlanNode plan)
    {
        return searchFrom(plan).whereIsInstanceOfAny(TableScanNode.class).findAll().stream().map(TableScanNode.class::cast).toList();
    }

    public boolean isThroughAlias()
    {
        return !node.equals(inCatalog);
    }

    public Map<Symbol, String> columnNames(Planning planning)
    {
        Metadata metadata = planning.metadata();
        Map<ColumnHandle, String> names = new HashMap<>();
        metadata.getColumnHandles(planning.session(), node.getTable()).forEach((name, handle) -> names.put(handle, name));
        return toMap(node.getOutputSymbols(), symbol -> requireNonNull(names.get(node.getAssignments().get(symbol))));
    }
}
