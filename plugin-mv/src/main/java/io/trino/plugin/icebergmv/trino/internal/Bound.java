package io.trino.plugin.icebergmv.trino.internal;

import io.trino.plugin.icebergmv.algebra.Column;
import io.trino.plugin.icebergmv.algebra.Relation;

import java.util.List;

/**
 * A relation, with its column for each field of its scope. Two fields can share a column.
 */
record Bound(Relation relation, List<Column> fields) {}
