package io.trino.server.mv.catalog;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.trino.Session;
import io.trino.metadata.Metadata;
import io.trino.metadata.TableHandle;
import io.trino.server.mv.safety.ColumnBounds;
import io.trino.server.mv.shape.BaseScan;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ProjectionApplicationResult;
import io.trino.spi.expression.ConnectorExpression;
import io.trino.spi.expression.Variable;
import io.trino.spi.statistics.ColumnStatistics;
import io.trino.sql.planner.Symbol;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Takes column bounds from table statistics. Those cost a read of the manifests, so each column's are read once in a query.
 */
public final class StatisticsBounds
        implements ColumnBounds
{
    private final Metadata metadata;
    private final Session session;
    private final Map<TableHandle, Map<String, ColumnStatistics>> known = new HashMap<>();

    public StatisticsBounds(Metadata metadata, Session session)
    {
        this.metadata = metadata;
        this.session = session;
    }

    @Override
    public Map<Symbol, Double> magnitudes(BaseScan scan, Map<Symbol, String> columns)
    {
        TableHandle table = scan.node().getTable();
        Map<String, ColumnStatistics> statistics = known.computeIfAbsent(table, _ -> new HashMap<>());
        Map<Symbol, String> unread = ImmutableMap.copyOf(Maps.filterValues(columns, name -> !statistics.containsKey(name)));
        if (!unread.isEmpty()) {
            statistics.putAll(read(table, unread));
        }
        Map<Symbol, Double> magnitudes = new HashMap<>();
        columns.forEach((symbol, name) -> statistics.getOrDefault(name, ColumnStatistics.empty()).getRange()
                .ifPresent(range -> magnitudes.put(symbol, Math.max(-range.getMin(), range.getMax()))));
        return magnitudes;
    }

    private Map<String, ColumnStatistics> read(TableHandle table, Map<Symbol, String> columns)
    {
        Map<String, ColumnHandle> handles = Maps.filterKeys(metadata.getColumnHandles(session, table), columns::containsValue);
        // The connector gives statistics for projected columns only
        List<ConnectorExpression> projections = new ArrayList<>();
        columns.forEach((symbol, name) -> projections.add(new Variable(name, symbol.type())));
        TableHandle projected = metadata.applyProjection(session, table, projections, handles).map(ProjectionApplicationResult::getHandle).orElse(table);
        Map<ColumnHandle, ColumnStatistics> statistics = metadata.getTableStatistics(session, projected).getColumnStatistics();
        return Maps.transformValues(handles, handle -> statistics.getOrDefault(handle, ColumnStatistics.empty()));
    }
}
