package io.trino.server.mv.shape;

import io.trino.spi.block.Block;
import io.trino.spi.type.ArrayType;
import io.trino.sql.ir.Constant;
import io.trino.sql.ir.Expression;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

import static io.trino.spi.type.DoubleType.DOUBLE;

public final class Percentiles
{
    private Percentiles() {}

    /**
     * The last argument of approx_percentile, if it is a constant that Trino accepts.
     */
    public static Optional<List<Double>> of(Expression argument)
    {
        Optional<List<Double>> percentiles = switch (argument) {
            case Constant(_, Double percentile) -> Optional.of(List.of(percentile));
            case Constant(ArrayType _, Block array) -> Optional.of(IntStream.range(0, array.getPositionCount())
                    .mapToObj(position -> array.isNull(position) ? Double.NaN : DOUBLE.getDouble(array, position))
                    .toList());
            default -> Optional.empty();
        };
        return percentiles.filter(all -> all.stream().allMatch(percentile -> percentile >= 0 && percentile <= 1));
    }
}
