package io.trino.plugin.icebergmv.common.protocol;

import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.spi.connector.CatalogSchemaName;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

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
     */
    record Rows(Optional<Query> catchUp, long work)
            implements Reply {}

    /**
     * @param spans from each key to its value, in microseconds since 1970. They hold at least the latest such timestamp of each group
     */
    record LateTimes(Map<Long, Long> spans)
            implements Reply {}

    /**
     * @param work empty if the statement should be left to Trino's own planning
     */
    record Work(OptionalLong work)
            implements Reply {}

    /**
     * @param id stays through a rename, and differs for a new view of the same name
     * @param version changes with anything that decides what the view's query means, but not with its sources' rows
     * @param rejection why it cannot be used, whatever the query asks
     */
    record Candidate(SchemaTableName name, String id, String version, long rows, Optional<Rejected> rejection) {}

    /**
     * @param stateTypes of the hidden columns that the view stores after the declared ones
     * @param positions for each stored column, the query's column that it holds
     */
    record Definition(Query query, List<Type> stateTypes, List<Integer> positions) {}

    /**
     * SQL with all that its names depend on.
     */
    record Query(String sql, Optional<String> catalog, Optional<String> schema, List<CatalogSchemaName> path) {}
}
