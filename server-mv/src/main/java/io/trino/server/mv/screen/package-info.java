/**
 * Rules out most of a table's many views without matching them. It compares only what any match must respect: the columns
 * that a view reads, what its aggregates are made of, and the values that its filters let through. Letting a view pass is always safe.
 */
package io.trino.server.mv.screen;
