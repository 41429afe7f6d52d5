/**
 * What makes the plain rules fast. {@link io.trino.plugin.icebergmv.incremental.pass.Passes} lists the passes, which the hidden session property
 * {@code incremental_passes_enabled} switches off, so that tests can check the rules with and without them.
 * <p>
 * {@code ImpliedFilters}, {@code KeyFilters} and {@code Ungrouping} rewrite the query itself before any rule sees it. They are always on,
 * since they spare a refresh errors that the query is spared, or decide what is stored.
 */
package io.trino.plugin.icebergmv.incremental.pass;
