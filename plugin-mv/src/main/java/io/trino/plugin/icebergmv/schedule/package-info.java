/**
 * Polls the catalog for views, runs their schedules, and submits refreshes in an owner's name.
 * All that a restart needs is in the views themselves.
 */
package io.trino.plugin.icebergmv.schedule;
