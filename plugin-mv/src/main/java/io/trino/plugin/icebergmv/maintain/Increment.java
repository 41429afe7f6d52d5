package io.trino.plugin.icebergmv.maintain;

import io.trino.plugin.icebergmv.incremental.Maintenance;

import java.util.List;

/**
 * The rules' query for a view's backlog. A refresh stores its result, and a read of a stale view applies it on the fly.
 *
 * @param stored the visible rows, and then the hidden ones
 */
public record Increment(Maintenance rules, Maintenance.Update update, PinnedInputs inputs, List<StoredRows> stored, CostModel.Work work) {}
