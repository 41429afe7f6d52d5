package io.trino.plugin.icebergmv.proof;

import io.trino.plugin.icebergmv.algebra.Scalar;
import io.trino.plugin.icebergmv.algebra.Scan;
import io.trino.plugin.icebergmv.view.JoinProof;

import java.util.List;

import static io.trino.plugin.icebergmv.algebra.Scalars.columnsOf;
import static java.util.Objects.requireNonNull;

/**
 * A join of two tables by equal keys, in one direction.
 */
record Edge(End from, End to)
{
    /**
     * @param keys over the scan's columns, as are the filters. None can fail
     */
    record End(Scan scan, List<Scalar> keys, List<Scalar> filters)
    {
        private JoinProof.Side side()
        {
            List<String> columns = columnsOf(keys).stream().map(column -> requireNonNull(scan.names().get(column))).toList();
            return JoinProof.Side.of(scan.table().getSchemaTableName(), columns);
        }
    }

    Edge reversed()
    {
        return new Edge(to, from);
    }

    JoinProof.Key key()
    {
        return new JoinProof.Key(from.side(), to.side());
    }
}
