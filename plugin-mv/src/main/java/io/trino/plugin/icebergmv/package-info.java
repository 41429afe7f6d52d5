/**
 * The plugin's entry point. Each package below depends only on those before it in {@code docs/architecture.md}.
 */
package io.trino.plugin.icebergmv;
