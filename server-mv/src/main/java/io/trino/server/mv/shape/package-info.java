/**
 * The normal form of a plan: a product of leaves, with predicates and outputs. Any operator other than a filter, a projection
 * or an inner join is a leaf, with a fingerprint that equal operators share.
 */
package io.trino.server.mv.shape;
