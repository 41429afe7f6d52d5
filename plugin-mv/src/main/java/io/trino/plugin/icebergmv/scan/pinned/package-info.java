/**
 * Lets SQL name a table's earlier rows, its change, or a view's stored rows, by a token that is good for one query.
 */
package io.trino.plugin.icebergmv.scan.pinned;
