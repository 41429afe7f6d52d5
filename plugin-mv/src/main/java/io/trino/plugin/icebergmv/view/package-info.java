/**
 * A view's definition, refresh state and history, their stored form, and the comparison that gives its freshness.
 * Nothing here calls a catalog.
 */
package io.trino.plugin.icebergmv.view;
