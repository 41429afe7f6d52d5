package io.trino.plugin.icebergmv.sandbox.benchmark;

import java.util.List;

/**
 * What a suite on the TPC-H tables is asked to measure.
 *
 * @param refreshesBeforeRead how long a view ages before it is compared with a new one
 */
record Workload(Sources sources, List<View> views, List<Change> changes, Race race, int refreshesBeforeRead) {}
