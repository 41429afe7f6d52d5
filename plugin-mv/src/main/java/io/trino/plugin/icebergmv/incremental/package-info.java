/**
 * Compiles a bound query into a {@link io.trino.plugin.icebergmv.incremental.Program}: one relation of writes to the view's named stores.
 * It knows nothing of Iceberg, and reads tables only through {@link io.trino.plugin.icebergmv.incremental.Inputs}.
 */
package io.trino.plugin.icebergmv.incremental;
