/**
 * What a refresh and a read of a stale view share: inspecting the query, finding its backlog, deriving the program for it,
 * estimating its cost, and the passes that add expectations and stored rows to it.
 */
package io.trino.plugin.icebergmv.maintain;
