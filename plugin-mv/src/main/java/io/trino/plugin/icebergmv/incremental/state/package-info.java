/**
 * What a view stores beside its columns, and how stored rows take the change that the rules derive: by matching rows,
 * by merging into each group's accumulators, or by recomputing a slice.
 * To merge a further aggregate function, add it to {@code MergeableAggregates}.
 */
package io.trino.plugin.icebergmv.incremental.state;
