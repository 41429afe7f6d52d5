package io.trino.plugin.icebergmv.refresh.write;

import com.google.common.base.Utf8;
import io.airlift.slice.Slice;
import io.trino.plugin.iceberg.IcebergFileFormat;
import io.trino.plugin.iceberg.IcebergWritableTableHandle;
import io.trino.plugin.icebergmv.common.semantics.TypeTraits;
import io.trino.plugin.icebergmv.view.NestedValues;
import io.trino.spi.block.Block;
import io.trino.spi.type.MapType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;
import io.trino.spi.type.VarcharType;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

import static io.trino.plugin.iceberg.util.Timestamps.getTimestampTzMicros;
import static io.trino.plugin.iceberg.util.Timestamps.timestampTzToMicros;
import static io.trino.spi.type.Timestamps.MICROSECONDS_PER_SECOND;

/**
 * The values that Trino writes in a file format and does not read back as they were. Parquet has none.
 */
enum FormatFault
{
    /**
     * Some timestamps before 1970 that have a fraction move by a second. Which ones depends on the reader, so all count.
     */
    ORC_EARLY_FRACTION(type -> type instanceof TimestampType || type instanceof TimestampWithTimeZoneType, FormatFault::isEarlyFraction),
    /**
     * A map's entries come back in the order of their hashes.
     */
    AVRO_MAP_ORDER(MapType.class::isInstance, (type, block, position) -> ((MapType) type).getObject(block, position).getSize() > 1),
    /**
     * Bytes that are not UTF-8 are replaced.
     */
    AVRO_BROKEN_TEXT(VarcharType.class::isInstance, (type, block, position) -> isBrokenText(type.getSlice(block, position)));

    @SuppressWarnings("ImmutableEnumChecker")
    private final Predicate<Type> types;
    @SuppressWarnings("ImmutableEnumChecker")
    private final NestedValues.ValueTest values;

    FormatFault(Predicate<Type> types, NestedValues.ValueTest values)
    {
        this.types = types;
        this.values = values;
    }

    static Set<FormatFault> of(IcebergWritableTableHandle files)
    {
        Set<FormatFault> faults = EnumSet.noneOf(FormatFault.class);
        // A sorting writer spills to ORC files
        if (files.fileFormat() == IcebergFileFormat.ORC || !files.sortFields().isEmpty()) {
            faults.add(ORC_EARLY_FRACTION);
        }
        if (files.fileFormat() == IcebergFileFormat.AVRO) {
            faults.addAll(List.of(AVRO_MAP_ORDER, AVRO_BROKEN_TEXT));
        }
        return faults;
    }

    boolean canAlter(Type type)
    {
        return TypeTraits.withParts(type).anyMatch(types);
    }

    boolean alters(Type type, Block block, int position)
    {
        return NestedValues.anyMatch(type, block, position, (part, parts, index) -> types.test(part) && values.test(part, parts, index));
    }

    private static boolean isBrokenText(Slice text)
    {
        return !Utf8.isWellFormed(text.byteArray(), text.byteArrayOffset(), text.length());
    }

    // Files hold microseconds, and finer timestamps as text
    private static boolean isEarlyFraction(Type type, Block block, int position)
    {
        long micros = type instanceof TimestampType ? type.getLong(block, position) : timestampTzToMicros(getTimestampTzMicros(block, position));
        return micros < 0 && micros % MICROSECONDS_PER_SECOND != 0;
    }
}
