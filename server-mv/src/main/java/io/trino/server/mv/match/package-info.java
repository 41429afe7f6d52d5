/**
 * View matching. It maps a view's leaves to those of a subplan of the query, and builds the compensating filters, joins
 * and rollup that turn the view's rows into the subplan's.
 */
package io.trino.server.mv.match;
