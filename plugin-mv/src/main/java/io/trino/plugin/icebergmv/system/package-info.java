/**
 * The system tables and {@code explain_mv}. Each shows only what the user may see, and no one view can fail it.
 */
package io.trino.plugin.icebergmv.system;
