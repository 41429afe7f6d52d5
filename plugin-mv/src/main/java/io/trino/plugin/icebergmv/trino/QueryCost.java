package io.trino.plugin.icebergmv.trino;

/**
 * What a query's tasks have used: Trino's total CPU time, physical input rows and physical input bytes.
 */
public record QueryCost(long cpuMillis, long rowsRead, long bytesRead) {}
