package io.trino.plugin.icebergmv.algebra;

import com.google.common.collect.ImmutableSet;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.icebergmv.algebra.Scalars.cast;
import static io.trino.spi.type.VarbinaryType.VARBINARY;
import static java.util.Locale.ENGLISH;

/**
 * Trino cannot plan a join over a union that has a column of a type without {@code =}. Sketches get around that as bytes.
 */
public final class Sketches
{
    private static final Set<String> TYPES = ImmutableSet.of("hyperloglog", "p4hyperloglog", "qdigest", "tdigest", "setdigest");

    private Sketches() {}

    public static boolean isSketch(Type type)
    {
        return TYPES.contains(type.getBaseName().toLowerCase(ENGLISH));
    }

    static Project asBytesThrough(UnionAll union)
    {
        List<Scalar> encoded = union.columns().stream().map(column -> isSketch(column.type()) ? cast(column, VARBINARY) : column).collect(toImmutableList());
        List<Column> carried = Column.like(encoded);
        Relation bytes = new UnionAll(union.inputs().stream().map(input -> Project.of(input, carried, encoded)).collect(toImmutableList()), carried);
        return Project.of(bytes, union.columns(), IntStream.range(0, carried.size()).mapToObj(i -> cast(carried.get(i), union.columns().get(i).type())).toList());
    }
}
