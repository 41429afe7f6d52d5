/**
 * Builds the project, and runs a real Trino server with it on the loopback address, with a tour and a SQL prompt.
 */
package io.trino.plugin.icebergmv.sandbox;
