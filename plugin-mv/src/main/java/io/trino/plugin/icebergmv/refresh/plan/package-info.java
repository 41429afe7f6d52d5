/**
 * Chooses between doing nothing, applying the backlog and recomputing, by policy, cost and past failures.
 * It adds compaction to the program and prints it. Planning changes nothing.
 */
package io.trino.plugin.icebergmv.refresh.plan;
