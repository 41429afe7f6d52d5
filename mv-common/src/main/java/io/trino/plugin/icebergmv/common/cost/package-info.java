/**
 * The one unit in which refreshes, stale reads and rewrites are estimated, so that their estimates can be compared.
 */
package io.trino.plugin.icebergmv.common.cost;
