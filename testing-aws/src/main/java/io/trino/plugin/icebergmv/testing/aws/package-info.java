/**
 * Simulations of Glue, S3, Lake Formation and Athena that speak the wire protocol to the real SDK, with limits and injected faults.
 */
package io.trino.plugin.icebergmv.testing.aws;
