package io.trino.plugin.icebergmv.sandbox.benchmark;

import java.util.List;

/**
 * What a suite is asked to measure.
 */
record Workload(Sources sources, List<View> views, Race race) {}
