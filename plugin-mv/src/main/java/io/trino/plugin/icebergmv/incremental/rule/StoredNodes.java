package io.trino.plugin.icebergmv.incremental.rule;

import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Stored;

/**
 * Reads the operators that have a store of their own, for one derivation.
 */
public interface StoredNodes
{
    /**
     * The store as it is, or with the change merged in.
     */
    Relation at(Derivation derivation, Stored node, Moment moment);

    Delta delta(Derivation derivation, Stored node);

    long rows(Derivation derivation, Stored node);
}
