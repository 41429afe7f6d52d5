/**
 * Records the shapes of queries, without their literals, and what they cost.
 */
package io.trino.server.mv.workload;
