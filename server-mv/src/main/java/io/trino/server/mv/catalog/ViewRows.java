package io.trino.server.mv.catalog;

import com.google.common.collect.Streams;
import io.trino.metadata.TableHandle;
import io.trino.plugin.icebergmv.common.protocol.Reply;
import io.trino.server.mv.expression.Planning;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.Type;
import io.trino.sql.planner.NodeAndMappings;
import io.trino.sql.planner.Symbol;
import io.trino.sql.planner.plan.TableScanNode;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a view's query gives on the very data that some scans read, or on data that the session accepts in its place.
 */
public sealed interface ViewRows
{
    /**
     * What reading them is estimated to take, in rows read.
     */
    long cost();

    /**
     * @param positions of the columns that they were opened for
     */
    default NodeAndMappings plan(Planning planning, SqlPlanner planner, List<Integer> positions)
    {
        return switch (this) {
            case Stored stored -> stored.scan(planning, positions);
            case CaughtUp caughtUp -> planner.plan(planning, caughtUp.query());
        };
    }

    /**
     * Present if they are behind, by no more than the session accepts.
     */
    default Optional<Duration> staleness()
    {
        return Optional.empty();
    }

    record Stored(TableHandle table, List<ColumnHandle> columns, List<Type> types, long cost, Optional<Duration> staleness)
            implements ViewRows
    {
        /**
         * The scan has every column, since a view over this one may know of any. Its fields are those at the positions.
         */
        public NodeAndMappings scan(Planning planning, Collection<Integer> positions)
        {
            List<Symbol> symbols = types.stream().map(type -> planning.symbols().newSymbol("stored", type)).toList();
            Map<Symbol, ColumnHandle> assignments = new HashMap<>();
            Streams.forEachPair(symbols.stream(), columns.stream(), assignments::put);
            TableScanNode scan = new TableScanNode(
                    planning.nextId(),
                    table,
                    symbols,
                    assignments,
                    TupleDomain.all(),
                    Optional.empty(),
                    false,
                    Optional.empty());
            return new NodeAndMappings(scan, positions.stream().map(symbols::get).toList());
        }
    }

    /**
     * The stored rows combined with the change since.
     */
    record CaughtUp(Reply.Query query, long cost)
            implements ViewRows {}
}
