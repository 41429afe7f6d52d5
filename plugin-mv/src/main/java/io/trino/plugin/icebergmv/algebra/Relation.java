package io.trino.plugin.icebergmv.algebra;

/**
 * A bound query.
 */
public interface Relation {}
