/**
 * What a view needs beyond the ordinary commit of an Iceberg REST catalog.
 */
package io.trino.plugin.icebergmv.catalog.rest;
