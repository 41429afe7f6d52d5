package io.trino.plugin.icebergmv.incremental.rule;

import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Relation;

import java.util.Optional;
import java.util.Set;

/**
 * A cheaper way to derive what a {@link Rule} does, for the operators that it recognizes. {@link Derivation} asks each pass in turn,
 * and takes the plain form if all return empty. No pass may decide what is stored, since a view can be refreshed with or without it.
 */
public interface Pass
{
    /**
     * Whether it reads fewer rows at the price of more stages. Such a pass is left out of a query that would have too many.
     */
    default boolean addsStages()
    {
        return false;
    }

    /**
     * In place of {@link Rule#delta}.
     */
    default Optional<Delta> delta(Derivation derivation, Relation node)
    {
        return Optional.empty();
    }

    /**
     * In place of {@link Rule#touched}.
     */
    default Optional<Relation> touched(Derivation derivation, Relation node, Set<Column> columns)
    {
        return Optional.empty();
    }

    /**
     * In place of {@link Slice#above}, for a slice with keys.
     */
    default Optional<Relation> slice(Slice slice, Relation node)
    {
        return Optional.empty();
    }

    /**
     * A smaller slice that holds all of the node's changes, given one that does.
     */
    default Optional<Slice> shrink(Slice slice, Relation node)
    {
        return Optional.empty();
    }

    /**
     * In place of a left join, subquery or lateral join that has these few rows for its left input.
     *
     * @param slice holds those rows
     */
    default Optional<Relation> lookUp(Relation lookup, Relation fewRows, Slice slice)
    {
        return Optional.empty();
    }
}
