package io.trino.plugin.icebergmv.trino;

import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.common.reason.ReasonCode;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/**
 * What Trino's analyzer found in a query.
 *
 * @param qualifiedSql the query, with the same meaning in any default catalog, schema and path
 * @param sources each relation that the query reads, at any depth, once
 * @param routines a digest of each SQL routine called, at any depth, by qualified name
 * @param sessionValues the session settings, such as the time zone, that the rows depend on
 * @param volatility why the rows can differ while no source changes: the clock, a non-deterministic function or a table function
 * @param plan the query as a tree, with logical views expanded
 */
public record AnalyzedQuery(
        List<Column> columns,
        String qualifiedSql,
        List<Source> sources,
        Map<String, String> routines,
        Map<String, String> sessionValues,
        Optional<Reason> volatility,
        Outcome<Relation> plan)
{
    // The keys of sessionValues
    public static final String TIME_ZONE = "time zone";
    public static final String LANGUAGE = "language";

    public record Column(Optional<String> name, Type type) {}

    /**
     * @param columns the lower-case names of the columns read, hidden ones included
     * @param restricted whether a row filter or a column mask was applied to it
     * @param versioned whether any reference to it names a version, a time or a branch
     * @param pinnedSnapshotId present if every reference to it names this snapshot by its id
     */
    public record Source(CatalogSchemaTableName name, Kind kind, Set<String> columns, boolean restricted, boolean versioned, OptionalLong pinnedSnapshotId)
    {
        public Optional<Reason> restriction()
        {
            if (!restricted) {
                return Optional.empty();
            }
            return Optional.of(new Reason(
                    ReasonCode.ACCESS_POLICY,
                    "A row filter or a column mask applies to %s, and can change at any time".formatted(name),
                    "Let a user to whom no filter or mask applies own the view"));
        }
    }

    public enum Kind
    {
        TABLE,
        LOGICAL_VIEW,
        /**
         * A materialized view that is read from its stored rows.
         */
        STORED_VIEW,
        /**
         * A stale materialized view whose query runs in its place.
         */
        INLINED_VIEW,
    }
}
