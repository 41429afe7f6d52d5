/**
 * Reasoning about scalar expressions: what predicates imply (equivalence classes, ranges and periods of time),
 * and how to compute an expression from those that a view stores.
 */
package io.trino.server.mv.expression;
