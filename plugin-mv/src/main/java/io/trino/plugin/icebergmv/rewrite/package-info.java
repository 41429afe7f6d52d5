/**
 * Decides when a view's stored rows answer a query. {@code RewriteRequests} serves the coordinator extension,
 * for queries on base tables, and {@code ReadsByName} those that name the view.
 */
package io.trino.plugin.icebergmv.rewrite;
