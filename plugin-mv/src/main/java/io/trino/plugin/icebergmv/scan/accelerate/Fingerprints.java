package io.trino.plugin.icebergmv.scan.accelerate;

import io.airlift.slice.XxHash64;
import io.trino.spi.TrinoException;
import io.trino.spi.block.ByteArrayBlock;
import io.trino.spi.block.Fixed12Block;
import io.trino.spi.block.Int128ArrayBlock;
import io.trino.spi.block.IntArrayBlock;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.block.ShortArrayBlock;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.block.VariableWidthBlock;
import io.trino.spi.type.BigintType;
import io.trino.spi.type.DateType;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.IntegerType;
import io.trino.spi.type.SmallintType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TinyintType;
import io.trino.spi.type.Type;
import io.trino.spi.type.UuidType;
import io.trino.spi.type.VarbinaryType;
import io.trino.spi.type.VarcharType;

import static io.trino.spi.StandardErrorCode.NOT_SUPPORTED;

/**
 * Hashes the values of a key, in whichever type of the same kind they are held. Nodes keep the results on disk, so raise
 * {@link FingerprintFiles#VERSION} with any change.
 */
public final class Fingerprints
{
    // With 32 bits, 30,000 keys would match by chance in a third of a Parquet file's pages
    static final int BITS = 40;

    private static final long NULL_HASH = 0x5BD1E995_9E3779B9L;
    private static final long MULTIPLIER = 0x9E3779B9_7F4A7C15L;

    private Fingerprints() {}

    /**
     * Whether equal values of this type are held alike, in a block that {@link #add} knows.
     */
    public static boolean supports(Type type)
    {
        return switch (type) {
            case VarcharType _, VarbinaryType _, UuidType _, DecimalType _, DateType _ -> true;
            case BigintType _, IntegerType _, SmallintType _, TinyintType _ -> true;
            case TimestampType timestamp -> timestamp.isShort();
            default -> false;
        };
    }

    /**
     * Takes a further column of a key into its hash, which starts as zero.
     */
    static long add(long hash, ValueBlock values, int position)
    {
        return hash * MULTIPLIER + (values.isNull(position) ? NULL_HASH : hashOf(values, position));
    }

    static long of(long hash)
    {
        return hash >>> (Long.SIZE - BITS);
    }

    private static long hashOf(ValueBlock values, int position)
    {
        return switch (values) {
            case VariableWidthBlock text -> XxHash64.hash(text.getRawSlice(), text.getRawSliceOffset(position), text.getSliceLength(position));
            case LongArrayBlock longs -> XxHash64.hash(longs.getLong(position));
            case IntArrayBlock ints -> XxHash64.hash(ints.getInt(position));
            case ShortArrayBlock shorts -> XxHash64.hash(shorts.getShort(position));
            case ByteArrayBlock bytes -> XxHash64.hash(bytes.getByte(position));
            case Int128ArrayBlock wide -> XxHash64.hash(XxHash64.hash(wide.getInt128High(position)) + wide.getInt128Low(position));
            case Fixed12Block time -> XxHash64.hash(XxHash64.hash(time.getFixed12First(position)) + time.getFixed12Second(position));
            default -> throw new TrinoException(NOT_SUPPORTED, "A key of this type has no fingerprint");
        };
    }
}
