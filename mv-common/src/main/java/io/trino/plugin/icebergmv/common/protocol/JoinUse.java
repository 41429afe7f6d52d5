package io.trino.plugin.icebergmv.common.protocol;

import io.trino.spi.connector.SchemaTableName;

import java.util.List;

/**
 * A join of a view that a query lacks, or has in another form. The view answers only if its refresh has proved that this makes no difference.
 */
public record JoinUse(Kind kind, Side from, Side to)
{
    public enum Kind
    {
        OMITS_INNER,
        OMITS_OUTER,
        INNER_AS_OUTER,
        OUTER_AS_INNER,
        /**
         * The query reads one side's key of an outer join, and the view stores the other's. No stale view is brought up to date for this.
         */
        OTHER_KEY;

        public boolean omits()
        {
            return this == OMITS_INNER || this == OMITS_OUTER;
        }

        /**
         * Whether each row must find a match. One that {@link #omits} needs each to find no more than one.
         */
        public boolean needsMatch()
        {
            return this != OMITS_OUTER;
        }
    }

    /**
     * @param columns those that the join's condition reads
     */
    public record Side(SchemaTableName table, List<String> columns) {}
}
