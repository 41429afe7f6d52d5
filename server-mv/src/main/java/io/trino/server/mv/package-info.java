/**
 * The coordinator extension, which answers queries on base tables from materialized views. This package installs it in the server,
 * and puts the rewrite in front of Trino's optimizers. Each package below depends only on those before it:
 * {@code expression}, {@code shape}, {@code match}, {@code safety}, {@code catalog}, {@code choice} and {@code report}.
 */
package io.trino.server.mv;
