/**
 * What the extension asks the connector, and what it is told. Each has its own copy of these classes, under its own
 * class loader, so a message travels as JDK and SPI values. A request is sent as the start version of
 * {@code getTableHandle}, which SQL cannot supply.
 */
package io.trino.plugin.icebergmv.common.protocol;
