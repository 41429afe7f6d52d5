/**
 * Times this connector beside Trino's own, in one server and on the same tables. {@code docs/benchmark.md} has the method.
 */
package io.trino.plugin.icebergmv.sandbox.benchmark;
