/**
 * The reason codes that users see in system tables. They match on these names, so none ever changes.
 */
package io.trino.plugin.icebergmv.common.reason;
