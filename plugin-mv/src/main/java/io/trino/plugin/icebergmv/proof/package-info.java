/**
 * Proves, in the query of a refresh, that a view's joins keep each row once. Query rewrite can then leave such a join out.
 */
package io.trino.plugin.icebergmv.proof;
