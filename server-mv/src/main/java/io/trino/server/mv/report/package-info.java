/**
 * The system tables {@code mv_rewrites} and {@code mv_usage}, the log behind them, and who may see which of their rows.
 */
package io.trino.server.mv.report;
