package io.trino.plugin.icebergmv.function;

import io.airlift.slice.Slice;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

import static io.airlift.slice.SizeOf.instanceSize;
import static io.airlift.slice.SizeOf.sizeOf;

/**
 * A group's few best entries, in order, each with its number of rows. An entry is bytes from {@link Encodings}: a head of eight, and a tail.
 * <p>
 * A ranking that is <i>cut</i> knows every row up to its last entry, and none beyond. That entry stays as the bound, even when it has no rows left.
 * So rankings can be added and subtracted, as far as the nearest bound.
 */
final class Ranking
        implements Summary
{
    static final byte[] NO_TAIL = {};

    private static final int INSTANCE_SIZE = instanceSize(Ranking.class);
    private static final byte[][] NO_TAILS = {};
    private static final long UNBOUNDED = -1;

    /**
     * What an entry holds. Views store the position.
     */
    enum Layout
    {
        ASCENDING_KEY,
        DESCENDING_KEY,
        /**
         * The key, padded to fill the head, then the value, then the length of the value as an int.
         */
        KEY_AND_VALUE,
    }

    private static final List<Layout> LAYOUTS = List.of(Layout.values());

    private final Layout layout;
    private int capacity;
    // The head and then the rows of each entry
    private long[] slots = new long[4];
    private byte[][] tails = NO_TAILS;
    private long tailsSize;
    private int size;
    private boolean cut;
    private long lastAdmittedHead = UNBOUNDED;

    Ranking(Layout layout, int capacity)
    {
        this.layout = layout;
        this.capacity = capacity;
    }

    static Ranking deserialize(Slice bytes)
    {
        ByteBuffer in = bytes.toByteBuffer();
        in.get();
        return firstOf(bytes, (int) Bytes.readVarint(in));
    }

    static Ranking firstOf(Slice bytes, int entries)
    {
        Ranking ranking = new Ranking(layoutOf(bytes.getByte(0)), entries);
        ranking.merge(bytes);
        return ranking;
    }

    /**
     * With no entries, and with room for any number.
     */
    static Ranking like(Slice bytes)
    {
        return new Ranking(layoutOf(bytes.getByte(0)), Integer.MAX_VALUE);
    }

    /**
     * Whether any entry with this head lies beyond the ranking, which then counts as having seen it.
     */
    boolean rejects(long head)
    {
        if (Long.compareUnsigned(head, lastAdmittedHead) <= 0) {
            return false;
        }
        cut = true;
        return true;
    }

    /**
     * @return the entry's position, or -1 if it lies beyond the ranking
     */
    int add(long head, byte[] tail, long rows)
    {
        int position = 0;
        while (position < size && Long.compareUnsigned(slots[2 * position], head) < 0) {
            position++;
        }
        for (; position < size && slots[2 * position] == head; position++) {
            int order = Arrays.compareUnsigned(tail(position), tail);
            if (order == 0) {
                slots[2 * position + 1] += rows;
                return position;
            }
            if (order > 0) {
                break;
            }
        }
        if (position == size && (cut || size == capacity)) {
            cut = true;
            return -1;
        }
        insert(position, head, tail, rows);
        return position;
    }

    @Override
    public void merge(Slice other)
    {
        merge(other, 1);
    }

    /**
     * @param sign 1 to add the other's rows, or -1 to take them back
     */
    void merge(Slice other, int sign)
    {
        ByteBuffer in = other.toByteBuffer();
        boolean otherIsCut = (in.get() & 1) != 0;
        Bytes.readVarint(in);
        int position = -1;
        for (int entries = 1; in.hasRemaining(); entries++) {
            // Merging takes time by the square of the entries, and anyone can call the functions
            RankingState.checkedCount(entries);
            long head = in.getLong();
            if (rejects(head)) {
                return;
            }
            long rows = Bytes.readVarint(in);
            position = add(head, readTail(in), sign * rows);
        }
        if (otherIsCut && position >= 0) {
            cutTo(position + 1);
        }
    }

    /**
     * Drops the entries that have no rows, and then those beyond the new capacity.
     */
    void shrinkTo(int newCapacity)
    {
        int kept = 0;
        for (int i = 0; i < size; i++) {
            if (rows(i) != 0 || (cut && i == size - 1)) {
                System.arraycopy(slots, 2 * i, slots, 2 * kept, 2);
                if (tails.length > 0) {
                    tails[kept] = tails[i];
                }
                kept++;
            }
        }
        size = kept;
        capacity = newCapacity;
        if (size > capacity) {
            cutTo(capacity);
        }
    }

    /**
     * Whether it tells which this many best rows are. A removed row that it never had shows that it does not.
     */
    boolean knowsBest(long wanted)
    {
        long known = 0;
        for (int i = 0; i < size; i++) {
            if (rows(i) < 0) {
                return false;
            }
            known += rows(i);
        }
        return !cut || known >= wanted;
    }

    Layout layout()
    {
        return layout;
    }

    int size()
    {
        return size;
    }

    long rows(int position)
    {
        return slots[2 * position + 1];
    }

    /**
     * The entry's value if it has one, or else its key.
     */
    ByteBuffer result(int position)
    {
        byte[] tail = tail(position);
        if (layout != Layout.KEY_AND_VALUE) {
            return ByteBuffer.allocate(Long.BYTES + tail.length).putLong(slots[2 * position]).put(tail).flip();
        }
        int end = tail.length - Integer.BYTES;
        int length = ByteBuffer.wrap(tail).getInt(end);
        return ByteBuffer.wrap(tail, end - length, length);
    }

    /**
     * A byte with the layout and whether it is cut, and the capacity. Then each entry's head, rows, length of tail, and tail.
     */
    @Override
    public Slice serialize()
    {
        Bytes out = new Bytes(Long.BYTES + size * (Long.BYTES + 2) + (int) tailsSize);
        out.writeByte(2 * LAYOUTS.indexOf(layout) + (cut ? 1 : 0));
        out.writeVarint(capacity);
        for (int i = 0; i < size; i++) {
            out.writeLong(slots[2 * i]);
            out.writeVarint(rows(i));
            out.writeVarint(tail(i).length);
            out.write(tail(i));
        }
        return out.toSlice();
    }

    @Override
    public long retainedSize()
    {
        return INSTANCE_SIZE + sizeOf(slots) + sizeOf(tails) + tailsSize;
    }

    private static Layout layoutOf(byte flags)
    {
        return LAYOUTS.get(flags / 2);
    }

    private static byte[] readTail(ByteBuffer in)
    {
        int length = (int) Bytes.readVarint(in);
        if (length == 0) {
            return NO_TAIL;
        }
        byte[] tail = new byte[Objects.checkIndex(length, in.remaining() + 1)];
        in.get(tail);
        return tail;
    }

    private byte[] tail(int position)
    {
        return tails.length == 0 ? NO_TAIL : tails[position];
    }

    private void insert(int position, long head, byte[] tail, long rows)
    {
        if (size == capacity) {
            cutTo(size - 1);
        }
        if (2 * size == slots.length) {
            slots = Arrays.copyOf(slots, 2 * Math.min(capacity, 4 * size));
        }
        System.arraycopy(slots, 2 * position, slots, 2 * position + 2, 2 * (size - position));
        slots[2 * position] = head;
        slots[2 * position + 1] = rows;
        if (tail.length > 0 || tails.length > 0) {
            insertTail(position, tail);
        }
        size++;
        lastAdmittedHead = cut || size == capacity ? slots[2 * size - 2] : UNBOUNDED;
    }

    private void insertTail(int position, byte[] tail)
    {
        if (tails.length <= size) {
            int known = tails.length;
            tails = Arrays.copyOf(tails, slots.length / 2);
            Arrays.fill(tails, known, tails.length, NO_TAIL);
        }
        System.arraycopy(tails, position, tails, position + 1, size - position);
        tails[position] = tail;
        tailsSize += tail.length == 0 ? 0 : sizeOf(tail);
    }

    void cutTo(int newSize)
    {
        for (int i = newSize; i < size && tails.length > 0; i++) {
            tailsSize -= tails[i].length == 0 ? 0 : sizeOf(tails[i]);
        }
        size = newSize;
        cut = true;
        lastAdmittedHead = size == 0 ? UNBOUNDED : slots[2 * size - 2];
    }
}
