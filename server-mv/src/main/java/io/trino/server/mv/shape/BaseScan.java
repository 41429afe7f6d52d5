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
import java.util.function.Predicate;

import static com.google.common.collect.Maps.toMap;
import static io.trino.sql.planner.optimizations.PlanNodeSearcher.searchFrom;
import static java.util.Objects.requireNonNull;

/**
 * A scan that a view may stand in for, before any of its columns were pruned.
 */
public record BaseScan(TableScanNode node, CatalogSchemaTableName table)
{
    public static List<BaseScan> findAll(Planning planning, PlanNode plan, Predicate<TableScanNode> filter)
    {
        return searchFrom(plan).whereIsInstanceOfAny(TableScanNode.class).findAll().stream()
                .map(TableScanNode.class::cast)
                .filter(filter)
                .map(node -> new BaseScan(node, planning.metadata().getTableName(planning.session(), node.getTable())))
                .toList();
    }

    public Map<Symbol, String> columnNames(Planning planning)
    {
        Metadata metadata = planning.metadata();
        Map<ColumnHandle, String> names = new HashMap<>();
        metadata.getColumnHandles(planning.session(), node.getTable()).forEach((name, handle) -> names.put(handle, name));
        return toMap(node.getOutputSymbols(), symbol -> requireNonNull(names.get(node.getAssignments().get(symbol))));
    }
}
