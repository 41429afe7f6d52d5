package io.trino.plugin.icebergmv.trino.internal;

import com.google.common.collect.ImmutableList;
import io.trino.sql.analyzer.Analysis;
import io.trino.sql.tree.GroupingSets;
import io.trino.sql.tree.Node;
import io.trino.sql.tree.Query;
import io.trino.sql.tree.Table;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Function;

/**
 * Walks syntax trees without recursion, and into the parts that {@link Node#getChildren()} leaves out.
 */
final class Nodes
{
    private Nodes() {}

    static List<? extends Node> children(Node node)
    {
        return node instanceof GroupingSets sets ? sets.getExpressions() : node.getChildren();
    }

    /**
     * The node and all that is written inside it.
     */
    static List<Node> within(Node root)
    {
        return walk(root, Nodes::children);
    }

    /**
     * The nodes of a query, and of each view that runs as a part of it.
     */
    static List<Node> throughViews(Analysis analysis, Query root)
    {
        return walk(
                root,
                node -> node instanceof Table table && isExpandedView(analysis, table) ? ImmutableList.of(analysis.getNamedQuery(table)) : children(node));
    }

    /**
     * Whether a name in FROM is that of a table or view, and not of a WITH query.
     */
    static boolean isCatalogObject(Analysis analysis, Table table)
    {
        return analysis.getRelationName(table).getParts().size() == 3;
    }

    static boolean isExpandedView(Analysis analysis, Table table)
    {
        return isCatalogObject(analysis, table) && analysis.getNamedQuery(table) != null;
    }

    static List<Node> walk(Node root, Function<Node, List<? extends Node>> children)
    {
        List<Node> nodes = new ArrayList<>();
        Deque<Node> pending = new ArrayDeque<>();
        pending.push(root);
        while (!pending.isEmpty()) {
            Node node = pending.pop();
            nodes.add(node);
            children.apply(node).reversed().forEach(pending::push);
        }
        return nodes;
    }
}
