/**
 * Runs a small refresh, or a small read of a view, on one node and in as few stages as can be. Starting a stage costs more than such a query's rows do.
 */
package io.trino.server.mv.onenode;
