package io.trino.plugin.icebergmv.common.protocol;

import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.spi.connector.CatalogSchemaName;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.Type;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.LongSupplier;

/**
 * An answer of the connector.
 */
public sealed interface Reply
{
    record Rejected(Rejection.Code code, String reason)
            implements Reply
    {
        public static Rejected of(Rejection rejection)
        {
            return new Rejected(rejection.code(), rejection.reason());
        }

        public Rejection toRejection()
        {
            return code.because(reason);
        }
    }

    record Views(Map<String, SchemaTableName> namesById)
            implements Reply {}

    /**
     * @param unreadable the views whose metadata cannot be read
     */
    record Inventory(List<StoredView> views, List<SchemaTableName> unreadable)
            implements Reply {}

    /**
     * @param aliases the other catalogs that are said to hold the same tables
     * @param version changes whenever a view does. It can be read at any time, and at no cost
     */
    record Catalog(Set<String> aliases, LongSupplier version)
            implements Reply {}

    /**
     * @param uuid empty unless the scan reads a snapshot of one of the catalog's tables
     * @param isCurrent whether that snapshot is the table's latest
     */
    record Table(Optional<String> uuid, long rows, boolean isCurrent)
            implements Reply {}

    /**
     * @param columns those that the view's query names, by the uuid of their table
     * @param literals the numbers and strings in its text
     * @param timeZone present if its rows depend on that, as is the language
     */
    record Outline(Map<String, Set<String>> columns, Set<String> literals, Optional<String> timeZone, Optional<String> language)
            implements Reply {}

    /**
     * @param changedRows added or removed by the commits since the time that was asked about
     * @param viewSchema the table's own, unless rewrite uses no view there
     */
    record TableSize(String uuid, OptionalLong snapshotId, long rows, long bytes, long changedRows, long commits, String viewSchema)
            implements Reply {}

    record Candidates(List<Candidate> views)
            implements Reply {}

    /**
     * @param rows empty unless the scan reads a snapshot of a table: it could be a table's change
     */
    record RowCount(OptionalLong rows)
            implements Reply {}

    /**
     * @param definitions the view's own query, and maybe one that also gives its state columns
     */
    record Definitions(List<Definition> definitions)
            implements Reply {}

    /**
     * @param catchUp gives the stored rows combined with the change since. If it is empty, the call returns a handle on the stored rows
     * @param work what reading them is estimated to take, beyond one scan
     * @param staleness present if the stored rows are behind, by no more than the session accepts
     */
    record Rows(Optional<Query> catchUp, long work, Optional<Duration> staleness)
            implements Reply {}

    /**
     * @param spans from each key to its value, in microseconds since 1970. They hold at least the latest such timestamp of each group
     * @param unproved why they are only the bounds of the whole column, if they are
     */
    record LateTimes(Map<Long, Long> spans, Optional<Rejected> unproved)
            implements Reply {}

    /**
     * @param work empty if the statement should be left to Trino's own planning
     */
    record Work(OptionalLong work)
            implements Reply {}

    /**
     * @param id stays through a rename, and differs for a new view of the same name
     * @param version changes with anything that decides what the view's query means, but not with its sources' rows
     * @param isPrunable whether a filter can leave some of its rows unread
     * @param seemsBehind by more than the session accepts. Only loading the view can tell for sure
     * @param rejection why it cannot be used, whatever the query asks
     */
    record Candidate(SchemaTableName name, String id, String version, long rows, boolean isPrunable, boolean seemsBehind, Optional<Rejected> rejection) {}

    /**
     * @param stateTypes of the hidden columns that the view stores after the declared ones
     * @param positions for each stored column, the query's column that it holds. The last two for each value store are that store's
     */
    record Definition(Query query, List<Type> stateTypes, List<Integer> positions, List<ValueStore> valueStores) {}

    /**
     * A store with a row for each group of a view and each of its distinct values. A row begins with the keys and the value.
     *
     * @param keyPositions of the same keys among the columns of the view's own rows
     * @param countPositions of the counts among those columns
     * @param hasEveryGroup false if a FILTER can leave a group without a row here
     */
    record ValueStore(String name, List<Type> types, List<Integer> keyPositions, List<Integer> countPositions, boolean hasEveryGroup) {}

    /**
     * SQL with all that its names depend on.
     *
     * @param clock present if it reads the clock, which must then say this
     */
    record Query(String sql, Optional<String> catalog, Optional<String> schema, List<CatalogSchemaName> path, Optional<Clock> clock)
    {
        public static Query ofQualified(String sql)
        {
            return new Query(sql, Optional.empty(), Optional.empty(), List.of(), Optional.empty());
        }
    }

    record Clock(Instant start, String timeZone) {}
}
