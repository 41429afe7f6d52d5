package io.trino.server.mv.match;

import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.expression.LateTimes;
import io.trino.server.mv.shape.BaseScan;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.predicate.Domain;

/**
 * What is known of the times behind a view's rows, once the view is open.
 */
public interface TimeFacts
{
    /**
     * @throws Rejection if nothing is known of them
     */
    LateTimes lateTimes(BaseScan scan, String column);

    /**
     * False only if no file of the scan can hold one of these values.
     */
    boolean mayHave(BaseScan scan, ColumnHandle column, Domain values);
}
