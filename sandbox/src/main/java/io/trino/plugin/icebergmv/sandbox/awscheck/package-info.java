/**
 * Tries the project's assumptions about Glue, S3 and Athena in a scratch database of the user's own account.
 */
package io.trino.plugin.icebergmv.sandbox.awscheck;
