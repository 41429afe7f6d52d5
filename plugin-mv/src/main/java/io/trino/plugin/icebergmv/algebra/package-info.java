/**
 * A bound query as a tree of sealed records ({@link io.trino.plugin.icebergmv.algebra.Relation}, {@link io.trino.plugin.icebergmv.algebra.Scalar}),
 * the rewrites that keep its meaning, and its printing as SQL. Columns have no names, and nodes are compared by identity.
 * Nothing here knows of snapshots, of views or of Trino's engine.
 */
package io.trino.plugin.icebergmv.algebra;
