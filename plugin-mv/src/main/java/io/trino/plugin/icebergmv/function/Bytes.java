package io.trino.plugin.icebergmv.function;

import io.airlift.slice.Slice;
import io.airlift.slice.Slices;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * A buffer that grows. Numbers are big-endian, so that their bytes sort as they do when unsigned.
 */
public final class Bytes
{
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    private static final int VARINT_BITS = 7;
    private static final int MORE = 1 << VARINT_BITS;

    private byte[] bytes;
    private int size;

    public Bytes(int expectedSize)
    {
        bytes = new byte[Math.max(Long.BYTES, expectedSize)];
    }

    public static long readVarint(ByteBuffer in)
    {
        long value = 0;
        for (int shift = 0; ; shift += VARINT_BITS) {
            byte next = in.get();
            value |= (long) (next & (MORE - 1)) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }

    int size()
    {
        return size;
    }

    void clear()
    {
        size = 0;
    }

    void writeByte(int value)
    {
        reserve(1);
        bytes[size++] = (byte) value;
    }

    void writeInt(int value)
    {
        writeLong((long) value << Integer.SIZE);
        size -= Integer.BYTES;
    }

    void writeLong(long value)
    {
        reserve(Long.BYTES);
        LONGS.set(bytes, size, value);
        size += Long.BYTES;
    }

    public void writeVarint(long value)
    {
        long rest = value;
        while (rest >>> VARINT_BITS != 0) {
            writeByte((int) rest | MORE);
            rest >>>= VARINT_BITS;
        }
        writeByte((int) rest);
    }

    void write(byte[] source)
    {
        reserve(source.length);
        System.arraycopy(source, 0, bytes, size, source.length);
        size += source.length;
    }

    /**
     * The first eight bytes, after padding with zeros to that length.
     */
    long head()
    {
        while (size < Long.BYTES) {
            writeByte(0);
        }
        return (long) LONGS.get(bytes, 0);
    }

    /**
     * What follows the head.
     */
    byte[] tail()
    {
        return size == Long.BYTES ? Ranking.NO_TAIL : Arrays.copyOfRange(bytes, Long.BYTES, size);
    }

    public Slice toSlice()
    {
        return Slices.wrappedBuffer(bytes, 0, size);
    }

    private void reserve(int length)
    {
        if (size + length > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(size + length, 2 * bytes.length));
        }
    }
}
