package io.trino.plugin.icebergmv.function;

import io.airlift.slice.Slice;
import io.trino.spi.TrinoException;
import io.trino.spi.block.ArrayBlockBuilder;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.block.MapBlockBuilder;
import io.trino.spi.block.RowBlockBuilder;
import io.trino.spi.block.SqlMap;
import io.trino.spi.block.SqlRow;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.BooleanType;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.DoubleType;
import io.trino.spi.type.Int128;
import io.trino.spi.type.LongTimestamp;
import io.trino.spi.type.LongTimestampWithTimeZone;
import io.trino.spi.type.MapType;
import io.trino.spi.type.RealType;
import io.trino.spi.type.RowType;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.TimestampWithTimeZoneType;
import io.trino.spi.type.Type;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.Set;

import static io.trino.spi.StandardErrorCode.INVALID_FUNCTION_ARGUMENT;
import static io.trino.spi.type.BooleanType.BOOLEAN;
import static io.trino.spi.type.DateTimeEncoding.unpackMillisUtc;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.RealType.REAL;

/**
 * Encodes values so that the best of them has the least bytes. As for Trino's min and max, NaN and a nested NULL are the worst in either direction.
 */
public final class Encodings
{
    private static final Set<String> ORDERED_SCALARS = Set.of(
            "bigint",
            "boolean",
            "date",
            "decimal",
            "double",
            "integer",
            "interval day to second",
            "interval year to month",
            "real",
            "smallint",
            "time",
            "timestamp",
            "timestamp with time zone",
            "tinyint",
            "uuid",
            "varbinary",
            "varchar");
    private static final Set<String> OTHER_SCALARS = Set.of("char", "ipaddress", "json");

    private static final byte END_IF_ASCENDING = 0;
    private static final byte PRESENT = 1;
    private static final byte NULL = 2;
    private static final byte END_IF_DESCENDING = 3;
    private static final long WORST = -1;
    private static final int TERMINATOR = 0;
    private static final int ESCAPE = 1;
    // What remains of an entry can be a long array's other elements
    private static final int EXPECTED_SLICE_BYTES = 64;

    private final long flip;
    private final byte end;
    private final boolean exact;

    private Encodings(boolean descending, boolean exact)
    {
        this.flip = descending ? -1 : 0;
        this.end = descending ? END_IF_DESCENDING : END_IF_ASCENDING;
        this.exact = exact;
    }

    public static boolean canEncode(Type type)
    {
        if (type instanceof ArrayType || type instanceof RowType || type instanceof MapType) {
            return type.getTypeParameters().stream().allMatch(Encodings::canEncode);
        }
        return ORDERED_SCALARS.contains(nameOf(type)) || OTHER_SCALARS.contains(nameOf(type));
    }

    public static boolean keepsOrder(Type type)
    {
        if (type instanceof ArrayType || type instanceof RowType) {
            return type.getTypeParameters().stream().allMatch(Encodings::keepsOrder);
        }
        return ORDERED_SCALARS.contains(nameOf(type));
    }

    /**
     * Can be read back. It tells equal values apart, such as 0.0 and -0.0, so a row or array of such values can come out of order.
     */
    static Encoding exact(Type type, boolean descending)
    {
        return new Encodings(descending, true).of(type);
    }

    /**
     * Gives equal values the same bytes.
     */
    static Encoding forOrder(Type type, boolean descending)
    {
        return new Encodings(descending, false).of(type);
    }

    private static String nameOf(Type type)
    {
        return type.getBaseName().toLowerCase(Locale.ENGLISH);
    }

    private Encoding of(Type type)
    {
        if (!canEncode(type)) {
            throw new TrinoException(INVALID_FUNCTION_ARGUMENT, "Values of type %s cannot be ranked".formatted(type.getDisplayName()));
        }
        Class<?> javaType = type.getJavaType();
        return switch (type) {
            case ArrayType array -> new OfArray(array, of(array.getElementType()));
            case RowType row -> new OfRow(row, row.getTypeParameters().stream().map(this::of).toList());
            case MapType map -> new OfMap(map, of(map.getKeyType()), of(map.getValueType()));
            case BooleanType _ -> new OfBoolean();
            case DoubleType _, RealType _ -> new OfFloat(type.equals(REAL));
            case TimestampWithTimeZoneType zoned -> new OfInstant(zoned);
            case TimestampType timestamp when !timestamp.isShort() -> new OfLongTimestamp(type);
            case DecimalType decimal when !decimal.isShort() -> new OfLongDecimal(type);
            default -> javaType == long.class ? new OfLong(type) : new OfSlice(type);
        };
    }

    private void writeSigned(long value, Bytes out)
    {
        out.writeLong(sortable(value));
    }

    private long sortable(long value)
    {
        return value ^ Long.MIN_VALUE ^ flip;
    }

    private long readSigned(ByteBuffer in)
    {
        return sortable(in.getLong());
    }

    private static void writePart(Encoding encoding, Block block, int position, Bytes out)
    {
        out.writeByte(block.isNull(position) ? NULL : PRESENT);
        if (!block.isNull(position)) {
            encoding.write(block, position, out);
        }
    }

    private static void readPart(Encoding encoding, ByteBuffer in, BlockBuilder out)
    {
        if (in.get() == NULL) {
            out.appendNull();
        }
        else {
            encoding.read(in, out);
        }
    }

    private boolean readEnd(ByteBuffer in)
    {
        if (in.get() == end) {
            return true;
        }
        in.position(in.position() - 1);
        return false;
    }

    private final class OfBoolean
            implements Encoding
    {
        @Override
        public void write(Block block, int position, Bytes out)
        {
            out.writeByte((BOOLEAN.getBoolean(block, position) ? 1 : 0) ^ (int) flip);
        }

        @Override
        public void read(ByteBuffer in, BlockBuilder out)
        {
            BOOLEAN.writeBoolean(out, (in.get() ^ flip) != 0);
        }
    }

    private final class OfLong
            implements Encoding.HeadOnly
    {
        private final Type type;

        OfLong(Type type)
        {
            this.type = type;
        }

        @Override
        public long head(Block block, int position)
        {
            // The compiler inlines this, where the call through the type would be dispatched for each row
            return sortable(block instanceof LongArrayBlock longs ? longs.getLong(position) : type.getLong(block, position));
        }

        @Override
        public void read(ByteBuffer in, BlockBuilder out)
        {
            type.writeLong(out, readSigned(in));
        }
    }

    private final class OfFloat
            implements Encoding.HeadOnly
    {
        private final boolean isReal;

        OfFloat(boolean isReal)
        {
            this.isReal = isReal;
        }

        @Override
        public long head(Block block, int position)
        {
            double value = isReal ? REAL.getFloat(block, position) : DOUBLE.getDouble(block, position);
            return Double.isNaN(value) ? WORST : sortable(reverseIfNegative(Double.doubleToRawLongBits(exact ? value : value + 0.0)));
        }

        @Override
        public void read(ByteBuffer in, BlockBuilder out)
        {
            double read = Double.longBitsToDouble(reverseIfNegative(readSigned(in)));
            double value = Double.isNaN(read) ? Double.NaN : read;
            if (isReal) {
                REAL.writeFloat(out, (float) value);
            }
            else {
                DOUBLE.writeDouble(out, value);
            }
        }

        private static long reverseIfNegative(long bits)
        {
            return bits < 0 ? bits ^ Long.MAX_VALUE : bits;
        }
    }

    private final class OfLongDecimal
            implements Encoding
    {
        private final Type type;

        OfLongDecimal(Type type)
        {
            this.type = type;
        }

        @Override
        public void write(Block block, int position, Bytes out)
        {
            Int128 value = (Int128) type.getObject(block, position);
            writeSigned(value.getHigh(), out);
            out.writeLong(value.getLow() ^ flip);
        }

        @Override
        public void read(ByteBuffer in, BlockBuilder out)
        {
            long high = readSigned(in);
            type.writeObject(out, Int128.valueOf(high, in.getLong() ^ flip));
        }
    }

    private final class OfLongTimestamp
            implements Encoding
    {
        private final Type type;

        OfLongTimestamp(Type type)
        {
            this.type = type;
        }

        @Override
        public void write(Block block, int position, Bytes out)
        {
            LongTimestamp value = (LongTimestamp) type.getObject(block, position);
            writeSigned(value.getEpochMicros(), out);
            out.writeInt(value.getPicosOfMicro() ^ (int) flip);
        }

        @Override
        public void read(ByteBuffer in, BlockBuilder out)
        {
            long micros = readSigned(in);
            type.writeObject(out, new LongTimestamp(micros, in.getInt() ^ (int) flip));
        }
    }

    private final class OfInstant
            implements Encoding
    {
        private final TimestampWithTimeZoneType type;

        OfInstant(TimestampWithTimeZoneType type)
        {
            this.type = type;
        }

        @Override
        public void write(Block block, int position, Bytes out)
        {
            if (type.isShort()) {
                // The zone is in the low bits
                long packed = type.getLong(block, position);
                writeSigned(exact ? packed : unpackMillisUtc(packed), out);
                return;
            }
            LongTimestampWithTimeZone value = (LongTimestampWithTimeZone) type.getObject(block, position);
            writeSigned(value.getEpochMillis(), out);
            out.writeInt(value.getPicosOfMilli() ^ (int) flip);
            if (exact) {
                out.writeVarint(value.getTimeZoneKey());
            }
        }

        @Override
        public void read(ByteBuffer in, BlockBuilder out)
        {
            if (type.isShort()) {
                type.writeLong(out, readSigned(in));
                return;
            }
            long millis = readSigned(in);
            int picos = in.getInt() ^ (int) flip;
            type.writeObject(out, LongTimestampWithTimeZone.fromEpochMillisAndFraction(millis, picos, (short) Bytes.readVarint(in)));
        }
    }

    private final class OfSlice
            implements Encoding
    {
        private final Type type;

        OfSlice(Type type)
        {
            this.type = type;
        }

        @Override
        public void write(Block block, int position, Bytes out)
        {
            Slice value = type.getSlice(block, position);
            for (int i = 0; i < value.length(); i++) {
                int next = Byte.toUnsignedInt(value.getByteUnchecked(i));
                if (next <= ESCAPE) {
                    out.writeByte(ESCAPE ^ (int) flip);
                }
                out.writeByte(next ^ (int) flip);
            }
            out.writeByte(TERMINATOR ^ (int) flip);
        }

        @Override
        public void read(ByteBuffer in, BlockBuilder out)
        {
            Bytes value = new Bytes(Math.min(in.remaining(), EXPECTED_SLICE_BYTES));
            for (int next = readByte(in); next != TERMINATOR; next = readByte(in)) {
                value.writeByte(next == ESCAPE ? readByte(in) : next);
            }
            type.writeSlice(out, value.toSlice());
        }

        private int readByte(ByteBuffer in)
        {
            return in.get() ^ (int) flip;
        }
    }

    private record OfRow(RowType type, List<Encoding> fields)
            implements Encoding
    {
        @Override
        public void write(Block block, int position, Bytes out)
        {
            SqlRow row = type.getObject(block, position);
            for (int i = 0; i < fields.size(); i++) {
                writePart(fields.get(i), row.getRawFieldBlock(i), row.getRawIndex(), out);
            }
        }

        @Override
        public void read(ByteBuffer in, BlockBuilder out)
        {
            ((RowBlockBuilder) out).buildEntry(builders -> {
                for (int i = 0; i < fields.size(); i++) {
                    readPart(fields.get(i), in, builders.get(i));
                }
            });
        }
    }

    private final class OfArray
            implements Encoding
    {
        private final ArrayType type;
        private final Encoding element;

        OfArray(ArrayType type, Encoding element)
        {
            this.type = type;
            this.element = element;
        }

        @Override
        public void write(Block block, int position, Bytes out)
        {
            Block elements = type.getObject(block, position);
            for (int i = 0; i < elements.getPositionCount(); i++) {
                writePart(element, elements, i, out);
            }
            out.writeByte(end);
        }

        @Override
        public void read(ByteBuffer in, BlockBuilder out)
        {
            ((ArrayBlockBuilder) out).buildEntry(elements -> {
                while (!readEnd(in)) {
                    readPart(element, in, elements);
                }
            });
        }
    }

    private record OfMap(MapType type, Encoding key, Encoding value)
            implements Encoding
    {
        @Override
        public void write(Block block, int position, Bytes out)
        {
            SqlMap map = type.getObject(block, position);
            out.writeVarint(map.getSize());
            for (int i = 0; i < map.getSize(); i++) {
                key.write(map.getRawKeyBlock(), map.getRawOffset() + i, out);
                writePart(value, map.getRawValueBlock(), map.getRawOffset() + i, out);
            }
        }

        @Override
        public void read(ByteBuffer in, BlockBuilder out)
        {
            ((MapBlockBuilder) out).buildEntry((keys, values) -> {
                for (long left = Bytes.readVarint(in); left > 0; left--) {
                    key.read(in, keys);
                    readPart(value, in, values);
                }
            });
        }
    }
}
