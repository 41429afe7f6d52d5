package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableList;

import java.util.ArrayList;
import java.util.List;

/**
 * A bound query: a bag of rows.
 * <p>
 * One node can be the input of several others, so compare nodes by identity, never with {@code equals}.
 */
public sealed interface Relation
        permits Aggregate, Correlated, Filter, FullJoin, InnerJoin, LeftJoin, Limit, NamedProject, Project, Read, Scan, Stored, UnionAll, Unnest, Values, Window
{
    List<Column> columns();

    default List<Relation> inputs()
    {
        return ImmutableList.of();
    }

    default Relation withInputs(List<Relation> inputs)
    {
        return this;
    }

    /**
     * The expressions that this node itself evaluates.
     */
    default List<Scalar> scalars()
    {
        return ImmutableList.of();
    }

    /**
     * This node and all below it. Not for a tree that shares nodes, where it can take exponential time.
     */
    default List<Relation> descendants()
    {
        List<Relation> nodes = new ArrayList<>(ImmutableList.of(this));
        for (int i = 0; i < nodes.size(); i++) {
            nodes.addAll(nodes.get(i).inputs());
        }
        return nodes;
    }

    static <T> List<T> concat(Iterable<? extends T> first, Iterable<? extends T> second)
    {
        return ImmutableList.<T>builder().addAll(first).addAll(second).build();
    }
}
