/**
 * The only code of the plugin that uses {@code trino-main}. It runs Trino's analyzer, binds the result into the algebra,
 * and finds what a query's rows depend on. {@code EngineLoader} defines these classes under the engine's class loader,
 * so other packages reach them only through the interfaces of the parent package.
 */
package io.trino.plugin.icebergmv.trino.internal;
