/**
 * Finds the views that a workload needs, and shows them in {@code mv_recommendations}.
 */
package io.trino.server.mv.advisor;
