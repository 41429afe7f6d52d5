/**
 * The hidden SQL functions that make, merge and read the state of a view's groups, where Trino's own are slow or cannot take a row back.
 * Views store the bytes that these give, so a change to a format needs a new name for its kind of accumulator.
 */
package io.trino.plugin.icebergmv.function;
