/**
 * The adapters to Trino's SPI, and the Guice modules that compose Trino's Iceberg connector with them.
 * They route calls to the other packages, which hold the policy.
 */
package io.trino.plugin.icebergmv.connector;
