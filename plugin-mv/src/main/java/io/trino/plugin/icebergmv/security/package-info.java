/**
 * Keeps a view's files and hidden state from being reached around its access rules:
 * as a table, at a version, through another catalog, or as a clear copy of an encrypted source.
 */
package io.trino.plugin.icebergmv.security;
