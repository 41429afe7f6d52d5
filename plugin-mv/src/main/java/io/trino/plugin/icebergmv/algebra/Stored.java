package io.trino.plugin.icebergmv.algebra;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * An operator whose rows a refresh keeps in a store of their own. To the operators above, it is a table.
 *
 * @param definition no input of this node, so nothing is pushed into it or pruned from it
 * @param repeats whether the same input always gives the store the same rows
 */
public record Stored(String store, Relation definition, boolean repeats)
        implements Relation
{
    /**
     * The relation's nodes, with those of the definitions.
     */
    public static List<Relation> withDefinitions(Relation relation)
    {
        List<Relation> nodes = new ArrayList<>(relation.descendants());
        for (int i = 0; i < nodes.size(); i++) {
            if (nodes.get(i) instanceof Stored stored) {
                nodes.addAll(stored.definition().descendants());
            }
        }
        return nodes;
    }

    /**
     * The scans among those nodes.
     */
    public static List<Scan> scansWithDefinitions(Relation relation)
    {
        return Scan.among(withDefinitions(relation));
    }

    /**
     * The relation with other nodes in the place of its scans and its stores.
     */
    public static Relation replaceLeaves(Relation relation, Function<Scan, Relation> scans, Function<Stored, Relation> stores)
    {
        return switch (relation) {
            case Scan scan -> scans.apply(scan);
            case Stored stored -> stores.apply(stored);
            default -> relation.withInputs(relation.inputs().stream().map(input -> replaceLeaves(input, scans, stores)).toList());
        };
    }

    @Override
    public List<Column> columns()
    {
        return definition.columns();
    }
}
