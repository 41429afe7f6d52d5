package io.trino.plugin.icebergmv.proof;

import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.incremental.SourceFacts;
import io.trino.plugin.icebergmv.view.JoinProof.Role;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

import static java.util.Comparator.comparingLong;

/**
 * A query's joins, seen from its fact table, which is the largest one that no outer join pads.
 *
 * @param smallRows the size below which counting a table's rows is lost in what a refresh costs in any case
 * @param outward for each table that the fact table leads to, the edge that reaches it first
 */
record Star(TableJoins joins, SourceFacts sizes, long smallRows, Scan fact, List<Edge> outward)
{
    // Grouping a dimension's keys costs about as much as holding them for the join, so it must have fewer rows than are joined to it
    private static final int MIN_FACTS_PER_DIMENSION_ROW = 2;
    // An incremental refresh reads a table again only if that is quicker than planning a lookup in it
    private static final int TINY_PER_SMALL_TABLE = 100;

    static Star of(TableJoins joins, SourceFacts sizes, long smallRows)
    {
        Scan fact = Collections.max(joins.tables(), comparingLong(table -> joins.isPadded(table) ? -1 : sizes.rows(table.table())));
        List<Scan> reached = new ArrayList<>(List.of(fact));
        List<Edge> outward = new ArrayList<>();
        for (int next = 0; next < reached.size(); next++) {
            for (Edge edge : joins.edges()) {
                if (edge.from().scan().equals(reached.get(next)) && !reached.contains(edge.to().scan())) {
                    reached.add(edge.to().scan());
                    outward.add(edge);
                }
            }
        }
        return new Star(joins, sizes, smallRows, fact, List.copyOf(outward));
    }

    /**
     * Of edges that have one key.
     */
    Role roleOf(List<Edge> edges)
    {
        if (!outward.containsAll(edges)) {
            return Role.OTHER;
        }
        return edges.stream().anyMatch(edge -> joins.isPadded(edge.to().scan())) ? Role.OUTER : Role.INNER;
    }

    boolean isSmall()
    {
        return joins.tables().stream().allMatch(this::isSmall);
    }

    boolean isSmall(Scan table)
    {
        return rows(table) < smallRows;
    }

    boolean isTiny()
    {
        return joins.tables().stream().allMatch(this::isTiny);
    }

    boolean isTiny(Scan table)
    {
        return rows(table) < smallRows / TINY_PER_SMALL_TABLE;
    }

    /**
     * Whether the sizes make it likely that the edge leads to a key.
     */
    boolean leadsToDimension(Edge edge)
    {
        return outward.contains(edge) && rows(edge.to().scan()) <= rows(fact);
    }

    boolean hasCheapKeys(Edge edge)
    {
        return isSmall(edge.to().scan()) || rows(edge.to().scan()) * MIN_FACTS_PER_DIMENSION_ROW <= rows(fact);
    }

    /**
     * Whether unique keys, and as many joined rows as the fact table has, would prove every join at little cost.
     * A filter on an inner join's dimension all but rules that out, and one on the fact table has to be evaluated again.
     */
    boolean suitsTotals()
    {
        return joins.areAllEdges()
                && outward.size() == joins.tables().size() - 1
                && outward.stream().anyMatch(edge -> !joins.isPadded(edge.to().scan()))
                && outward.stream().allMatch(edge -> hasCheapKeys(edge) && (edge.to().filters().isEmpty() || joins.isPadded(edge.to().scan())))
                && (joins.filtersOf(fact).isEmpty() || outward.size() > 1);
    }

    boolean isSnowflake()
    {
        return outward.stream().anyMatch(edge -> !edge.from().scan().equals(fact));
    }

    long rows(Scan table)
    {
        return sizes.rows(table.table());
    }
}
