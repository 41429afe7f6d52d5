package io.trino.plugin.icebergmv.sandbox.benchmark;

import java.util.List;

/**
 * Views on a data set of their own, and the change after which they are refreshed.
 */
record Scenario(String title, Dataset dataset, List<View> views, Mutation change) {}
