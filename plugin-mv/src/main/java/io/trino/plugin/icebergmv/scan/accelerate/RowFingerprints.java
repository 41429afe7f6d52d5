package io.trino.plugin.icebergmv.scan.accelerate;

import com.google.common.collect.ImmutableList;
import io.trino.spi.block.Block;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.SourcePage;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

import static com.google.common.base.Verify.verify;
import static io.trino.spi.type.BigintType.BIGINT;

/**
 * The fingerprint of each of a split's rows, in file order.
 */
final class RowFingerprints
{
    static final int BYTES_PER_ROW = Integer.BYTES + Byte.BYTES;

    // Arrays this small are no burden to the garbage collector
    private static final int ROWS_PER_CHUNK = 1 << 16;

    private final long firstPosition;
    private final int rows;
    private final List<Chunk> chunks;

    private static final class Chunk
    {
        private final int[] prefixes;
        private final byte[] suffixes;

        Chunk(int[] prefixes, byte[] suffixes)
        {
            this.prefixes = prefixes;
            this.suffixes = suffixes;
        }

        Chunk(int rows)
        {
            this(new int[rows], new byte[rows]);
        }

        void select(WantedKeys keys, BitSet selected, int offset)
        {
            for (int row = 0; row < prefixes.length; row++) {
                int prefix = prefixes[row];
                if (keys.mayHavePrefix(prefix) && keys.has(Integer.toUnsignedLong(prefix) << Byte.SIZE | Byte.toUnsignedLong(suffixes[row]))) {
                    selected.set(offset + row);
                }
            }
        }
    }

    private RowFingerprints(long firstPosition, int rows, List<Chunk> chunks)
    {
        this.firstPosition = firstPosition;
        this.rows = rows;
        this.chunks = ImmutableList.copyOf(chunks);
    }

    /**
     * @param source all of a split's rows: the columns of the key, and then the position in the file
     */
    static RowFingerprints read(ConnectorPageSource source, int keyColumns)
    {
        List<Chunk> chunks = new ArrayList<>();
        long firstPosition = 0;
        int rows = 0;
        while (!source.isFinished()) {
            SourcePage page = source.getNextSourcePage();
            if (page == null || page.getPositionCount() == 0) {
                continue;
            }
            long position = BIGINT.getLong(page.getBlock(keyColumns), 0);
            firstPosition = rows == 0 ? position : firstPosition;
            verify(position == firstPosition + rows, "The rows of a split are not consecutive");
            for (long hash : hashes(page, keyColumns)) {
                int row = rows % ROWS_PER_CHUNK;
                if (row == 0) {
                    chunks.add(new Chunk(ROWS_PER_CHUNK));
                }
                Chunk chunk = chunks.getLast();
                long fingerprint = Fingerprints.of(hash);
                chunk.prefixes[row] = WantedKeys.prefix(fingerprint);
                chunk.suffixes[row] = (byte) fingerprint;
                rows = Math.incrementExact(rows);
            }
        }
        int rest = rows % ROWS_PER_CHUNK;
        if (rest > 0) {
            Chunk last = chunks.removeLast();
            chunks.add(new Chunk(Arrays.copyOf(last.prefixes, rest), Arrays.copyOf(last.suffixes, rest)));
        }
        return new RowFingerprints(firstPosition, rows, chunks);
    }

    private static long[] hashes(SourcePage page, int keyColumns)
    {
        long[] hashes = new long[page.getPositionCount()];
        for (int channel = 0; channel < keyColumns; channel++) {
            Block column = page.getBlock(channel);
            ValueBlock values = column.getUnderlyingValueBlock();
            for (int row = 0; row < hashes.length; row++) {
                hashes[row] = Fingerprints.add(hashes[row], values, column == values ? row : column.getUnderlyingValuePosition(row));
            }
        }
        return hashes;
    }

    /**
     * Reads what {@link #writeTo} wrote.
     */
    static RowFingerprints readFrom(DataInputStream input)
            throws IOException
    {
        long firstPosition = input.readLong();
        int rows = input.readInt();
        List<Chunk> chunks = new ArrayList<>();
        ByteBuffer buffer = newBuffer();
        for (int left = rows; left > 0; left -= ROWS_PER_CHUNK) {
            Chunk chunk = new Chunk(Math.min(left, ROWS_PER_CHUNK));
            input.readFully(buffer.array(), 0, chunk.prefixes.length * Integer.BYTES);
            buffer.asIntBuffer().get(chunk.prefixes);
            input.readFully(chunk.suffixes);
            chunks.add(chunk);
        }
        return new RowFingerprints(firstPosition, rows, chunks);
    }

    void writeTo(DataOutputStream output)
            throws IOException
    {
        output.writeLong(firstPosition);
        output.writeInt(rows);
        ByteBuffer buffer = newBuffer();
        for (Chunk chunk : chunks) {
            buffer.asIntBuffer().put(chunk.prefixes);
            output.write(buffer.array(), 0, chunk.prefixes.length * Integer.BYTES);
            output.write(chunk.suffixes);
        }
    }

    private static ByteBuffer newBuffer()
    {
        return ByteBuffer.allocate(ROWS_PER_CHUNK * Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    }

    long bytes()
    {
        return (long) rows * BYTES_PER_ROW;
    }

    /**
     * At least the rows that have these keys.
     */
    RowSelection select(WantedKeys keys)
    {
        BitSet selected = new BitSet();
        for (int chunk = 0; chunk < chunks.size(); chunk++) {
            chunks.get(chunk).select(keys, selected, chunk * ROWS_PER_CHUNK);
        }
        return new RowSelection(firstPosition, selected);
    }
}
