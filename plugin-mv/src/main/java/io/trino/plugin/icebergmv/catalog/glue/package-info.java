/**
 * Keeps views in AWS Glue: commits that survive a lost reply, renames, and resource links.
 * It also watches Glue's replies to Trino's connector, so that nothing is asked twice.
 */
package io.trino.plugin.icebergmv.catalog.glue;
