/**
 * Turns written files into one Iceberg commit of all stores, the refresh state and the history, and tidies up after it.
 */
package io.trino.plugin.icebergmv.refresh.commit;
