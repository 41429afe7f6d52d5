/**
 * What the connector needs from Trino's engine that the SPI does not offer, behind {@link io.trino.plugin.icebergmv.trino.Engine}:
 * the meaning of a query, who is calling, and whether this server is a build that the plugin works with.
 * These classes use the SPI alone, and load the {@code internal} package, which does not.
 */
package io.trino.plugin.icebergmv.trino;
