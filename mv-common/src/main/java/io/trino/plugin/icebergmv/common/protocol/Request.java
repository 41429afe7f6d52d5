package io.trino.plugin.icebergmv.common.protocol;

import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.Type;

import java.time.Instant;
import java.util.List;

/**
 * A question of the extension. Any can be answered with {@link Reply.Rejected}.
 *
 * @param <R> the reply otherwise
 */
public sealed interface Request<R extends Reply>
{
    record ListViews()
            implements Request<Reply.Views> {}

    /**
     * For the views of a schema as the catalog has them now, with what they take to keep. It lists the schema.
     */
    record TakeInventory(String schema)
            implements Request<Reply.Inventory> {}

    record DescribeCatalog()
            implements Request<Reply.Catalog> {}

    /**
     * For the views that read a table of these scans.
     *
     * @param allScans of the query in the same catalog and its aliases, these included
     */
    record FindCandidates(List<Scan> scans, List<Scan> allScans)
            implements Request<Reply.Candidates> {}

    /**
     * For the views that could be used, of each table that has more than so many.
     */
    record FindCrowds(int views)
            implements Request<Reply.Candidates> {}

    /**
     * For what is known of a view without loading it.
     */
    record DescribeView()
            implements Request<Reply.Outline> {}

    /**
     * For the table that a scan reads. If that is a scan of an alias, the call returns this catalog's handle on the same rows.
     */
    record Resolve(Scan scan)
            implements Request<Reply.Table> {}

    /**
     * For the rows in the files that a scan with this predicate reads, counted up to a limit.
     */
    record CountRows(ConnectorTableHandle scan, TupleDomain<ColumnHandle> predicate, long limit)
            implements Request<Reply.RowCount> {}

    /**
     * For the queries whose rows a view stores.
     */
    record Define(String version)
            implements Request<Reply.Definitions> {}

    /**
     * The same for a new view of this query, if it would refresh incrementally.
     */
    record Propose(String sql)
            implements Request<Reply.Definitions> {}

    /**
     * For the size of a table, and how much it has changed since a time.
     */
    record MeasureTable(Instant since)
            implements Request<Reply.TableSize> {}

    /**
     * For what a view's query gives on the very data that the scans read.
     *
     * @param stateTypes as its definition gave them
     * @param joins in which the scans' query differs from the view's
     * @param columns the positions of those that a view that is behind must bring up to date
     */
    record Open(String version, List<Type> stateTypes, List<ConnectorTableHandle> scans, List<JoinUse> joins, List<Integer> columns, Tolerance tolerance)
            implements Request<Reply.Rows> {}

    /**
     * For the timestamps of a scan's column that a view has in the last second of its periods.
     *
     * @param withChanges whether the view's rows are combined with the change since
     */
    record FindLateTimes(String version, ConnectorTableHandle scan, String column, boolean withChanges)
            implements Request<Reply.LateTimes> {}

    /**
     * For a store of distinct values, once the view's own rows have been opened.
     *
     * @param withChanges whether those were combined with the change since
     * @param joins as those were opened with
     */
    record OpenValues(String version, Reply.ValueStore store, boolean withChanges, List<JoinUse> joins)
            implements Request<Reply.Rows> {}

    /**
     * For the work of the running statement, which has these scans.
     */
    record EstimateWork(List<ConnectorTableHandle> scans)
            implements Request<Reply.Work> {}

    /**
     * For the rows of a scan that a join's keys narrow. The call returns a handle that waits for those in its task, unless the scan has many files.
     */
    record AwaitKeys(ConnectorTableHandle scan)
            implements Request<Reply.RowCount> {}

    record Scan(CatalogSchemaTableName table, ConnectorTableHandle handle) {}

    /**
     * Which changes a view may lack, in a session that accepts staleness. Each allows more than the one before.
     */
    enum Tolerance
    {
        NONE,
        /**
         * Other rows of the same tables are read beside the view's, and a row that has moved between the two would count twice or not at all.
         */
        APPENDS,
        ANY_ROWS,
    }
}
