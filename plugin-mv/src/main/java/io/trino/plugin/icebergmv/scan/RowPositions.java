package io.trino.plugin.icebergmv.scan;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.hive.TransformConnectorPageSource;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.spi.block.Block;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPageSource;

import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Some columns, and for as long as rows are being left out, each row's position in its file too.
 */
public record RowPositions(List<ColumnHandle> wanted, IcebergColumnHandle position)
{
    public List<ColumnHandle> columnsToRead()
    {
        return wanted.contains(position) ? wanted : ImmutableList.<ColumnHandle>builder().addAll(wanted).add(position).build();
    }

    public int channel()
    {
        return columnsToRead().indexOf(position);
    }

    public ConnectorPageSource wantedOf(ConnectorPageSource rows, UnaryOperator<Block> finish)
    {
        TransformConnectorPageSource.Builder output = TransformConnectorPageSource.builder().forceTransforms();
        IntStream.range(0, wanted.size()).forEach(channel -> output.transform(channel, finish));
        return output.build(rows);
    }
}
