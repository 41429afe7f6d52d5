/**
 * The page {@code /ui/materialized-views}. Its files are this package's resources, and all its data comes from queries on the system tables, run as the viewer.
 */
package io.trino.server.mv.ui;
