package io.trino.plugin.icebergmv.scan.accelerate;

import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.airlift.slice.XxHash64;
import io.trino.plugin.icebergmv.function.Bytes;
import io.trino.spi.predicate.Domain;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.LongStream;

import static java.util.Collections.nCopies;

/**
 * The fingerprints of a join's keys, packed into few enough values for Trino's dynamic filters to carry them to a scan.
 * <p>
 * By default, a filter of a partitioned join may take 200 kB in each thread, and Trino reserves 32 times the size of the first value.
 * So a summary is cut into pieces of 6,000 bytes, and each of several filters, the <i>channels</i>, takes up to 31 of them.
 * If the keys do not fit, their fingerprints lose their lowest bits.
 */
public final class KeySummary
{
    public static final int MAX_CHANNELS = 8;

    // A piece with one channel's value has none for the others, which keeps the empty value in every filter
    private static final int MIN_CHANNELS = 2;
    private static final int PIECE_BYTES = 6000;
    private static final int PIECES_PER_CHANNEL = 31;
    private static final int CONTENT_BYTES = PIECE_BYTES - Short.BYTES;
    private static final int BYTES_PER_KEY = 4;
    private static final short TRAILER = -1;

    private KeySummary() {}

    public static int channelsFor(long keys)
    {
        return Math.clamp(Math.ceilDiv(keys * BYTES_PER_KEY, PIECES_PER_CHANNEL * CONTENT_BYTES), MIN_CHANNELS, MAX_CHANNELS);
    }

    /**
     * The pieces, which go to the channels in turn. Each channel's last is a short trailer: it sorts highest, so Trino's plans print that one.
     */
    static List<Slice> pack(long[] fingerprints, int channels)
    {
        long[] sorted = fingerprints.clone();
        Arrays.sort(sorted);
        int droppedBits = 0;
        Slice gaps = gaps(sorted, droppedBits);
        while (gaps.length() > channels * PIECES_PER_CHANNEL * CONTENT_BYTES) {
            droppedBits += 2;
            gaps = gaps(sorted, droppedBits);
        }
        List<Slice> pieces = new ArrayList<>();
        for (int offset = 0; offset < gaps.length(); offset += CONTENT_BYTES) {
            ByteBuffer piece = ByteBuffer.allocate(PIECE_BYTES).putShort((short) pieces.size());
            pieces.add(Slices.wrappedBuffer(piece.put(gaps.toByteBuffer(offset, Math.min(CONTENT_BYTES, gaps.length() - offset))).array()));
        }
        ByteBuffer trailer = ByteBuffer.allocate(Short.BYTES + 2 * Integer.BYTES + Long.BYTES)
                .putShort(TRAILER)
                .putInt(gaps.length())
                .putInt(droppedBits)
                .putLong(XxHash64.hash(gaps));
        pieces.addAll(nCopies(channels, Slices.wrappedBuffer(trailer.array())));
        return pieces;
    }

    /**
     * Empty unless every piece has arrived.
     */
    static Optional<WantedKeys> unpack(Collection<Domain> channels)
    {
        Map<Short, ByteBuffer> pieces = new HashMap<>();
        for (Domain channel : channels) {
            if (channel.getValues().isDiscreteSet()) {
                channel.getValues().getDiscreteSet().stream()
                        .map(value -> ByteBuffer.wrap(((Slice) value).getBytes()))
                        .filter(ByteBuffer::hasRemaining)
                        .forEach(piece -> pieces.put(piece.getShort(), piece));
            }
        }
        ByteBuffer trailer = pieces.remove(TRAILER);
        if (trailer == null) {
            return Optional.empty();
        }
        int length = trailer.getInt();
        int droppedBits = trailer.getInt();
        if (pieces.size() != Math.ceilDiv(length, CONTENT_BYTES)) {
            return Optional.empty();
        }
        ByteBuffer content = ByteBuffer.allocate(pieces.size() * CONTENT_BYTES);
        new TreeMap<>(pieces).values().forEach(content::put);
        Slice gaps = Slices.wrappedBuffer(content.array(), 0, length);
        return XxHash64.hash(gaps) == trailer.getLong() ? Optional.of(new WantedKeys(sums(gaps), droppedBits)) : Optional.empty();
    }

    // The distance of each distinct value from the one before
    private static Slice gaps(long[] sorted, int droppedBits)
    {
        Bytes gaps = new Bytes(sorted.length * BYTES_PER_KEY);
        long previous = -1;
        for (long fingerprint : sorted) {
            long value = fingerprint >>> droppedBits;
            if (value > previous) {
                gaps.writeVarint(value - previous);
            }
            previous = value;
        }
        return gaps.toSlice();
    }

    private static long[] sums(Slice gaps)
    {
        LongStream.Builder sums = LongStream.builder();
        ByteBuffer remaining = gaps.toByteBuffer();
        long sum = -1;
        while (remaining.hasRemaining()) {
            sum += Bytes.readVarint(remaining);
            sums.add(sum);
        }
        return sums.build().toArray();
    }
}
