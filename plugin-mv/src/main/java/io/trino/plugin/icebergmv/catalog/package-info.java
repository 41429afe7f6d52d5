/**
 * Finds, lists, commits and drops views in any Iceberg catalog, and sets damaged ones aside.
 * {@code ViewCatalog} is what one transaction sees, and {@code ViewDirectory} what the coordinator last saw.
 * What differs between catalogs is behind {@code ViewStore}.
 */
package io.trino.plugin.icebergmv.catalog;
