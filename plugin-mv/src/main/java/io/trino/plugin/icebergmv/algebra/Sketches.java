package io.trino.plugin.icebergmv.algebra;

import io.trino.spi.type.Type;

import java.util.List;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isSketch;
import static io.trino.spi.type.HyperLogLogType.HYPER_LOG_LOG;
import static io.trino.spi.type.P4HyperLogLogType.P4_HYPER_LOG_LOG;
import static io.trino.spi.type.VarbinaryType.VARBINARY;

/**
 * Trino cannot plan a join over a union that has a column of a type without {@code =}. Sketches get around that as bytes.
 */
final class Sketches
{
    private Sketches() {}

    static Project asBytesThrough(UnionAll union)
    {
        List<Scalar> encoded = union.columns().stream().map(column -> isSketch(column.type()) ? convert(column, VARBINARY) : column).collect(toImmutableList());
        List<Column> carried = Column.like(encoded);
        Relation bytes = new UnionAll(union.inputs().stream().map(input -> Project.of(input, carried, encoded)).collect(toImmutableList()), carried);
        List<Scalar> decoded = IntStream.range(0, carried.size()).mapToObj(i -> convert(carried.get(i), union.columns().get(i).type())).toList();
        // Trino would push the casts back down into the union
        return Project.of(Unnest.fence(bytes), union.columns(), decoded);
    }

    // A P4HyperLogLog has no cast to or from bytes
    private static Scalar convert(Scalar value, Type type)
    {
        boolean isP4 = value.type().equals(P4_HYPER_LOG_LOG) || type.equals(P4_HYPER_LOG_LOG);
        return cast(isP4 ? cast(value, HYPER_LOG_LOG) : value, type);
    }
}
