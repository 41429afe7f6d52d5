/**
 * Decides that a rewrite adds no error: that the view's expressions cannot fail or overflow on rows that no refresh has seen,
 * and that Trino can plan the rewritten query within the session's limits.
 */
package io.trino.server.mv.safety;
