/**
 * Facts about Trino's functions, casts, aggregates and types, on which a refresh or a rewrite relies.
 * Each is written here once. Whatever is not listed gets the unsafe answer.
 */
package io.trino.plugin.icebergmv.common.semantics;
