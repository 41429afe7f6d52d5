package io.trino.server.mv.match;

import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.expression.Span;
import io.trino.server.mv.shape.BaseScan;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.predicate.Domain;

import java.util.List;

/**
 * What is known of the times behind a view's rows, once the view is open.
 */
public interface TimeFacts
{
    /**
     * Holds the latest value of the column in each of the view's groups that has one in the last second of its period.
     *
     * @throws Rejection if that is not known
     */
    List<Span> lateTimes(BaseScan scan, String column);

    /**
     * False only if no file of the scan can hold one of these values.
     */
    boolean mayHave(BaseScan scan, ColumnHandle column, Domain values);
}
