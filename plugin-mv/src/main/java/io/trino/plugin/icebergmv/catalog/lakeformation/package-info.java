/**
 * Asks Lake Formation whether a table may be read whole, and for the credentials to its files.
 * A table under a filter is refused, since the connector applies none.
 */
package io.trino.plugin.icebergmv.catalog.lakeformation;
