package io.trino.plugin.icebergmv.function;

import io.trino.plugin.icebergmv.function.Ranking.Layout;
import io.trino.spi.TrinoException;
import io.trino.spi.block.ValueBlock;
import io.trino.spi.function.AccumulatorStateFactory;
import io.trino.spi.function.AccumulatorStateMetadata;
import io.trino.spi.type.Type;
import org.jspecify.annotations.Nullable;

import static io.trino.spi.StandardErrorCode.INVALID_FUNCTION_ARGUMENT;

/**
 * A {@link Ranking} for each group. A limit is how many entries each keeps: the least ones if it is positive, and the greatest if it is negative.
 */
@AccumulatorStateMetadata(stateFactoryClass = RankingState.Factory.class, stateSerializerClass = SummaryState.Serializer.class)
public final class RankingState
        extends SummaryState
{
    private static final int MAX_ENTRIES = 1000;

    private final Bytes entry = new Bytes(Long.BYTES);
    private @Nullable Encoding keys;
    private @Nullable Encoding values;
    private @Nullable FlatRankings flat;

    static int checkedCount(long count)
    {
        if (count < 1 || count > MAX_ENTRIES) {
            throw new TrinoException(INVALID_FUNCTION_ARGUMENT, "A ranking has 1 to %s entries, not %s".formatted(MAX_ENTRIES, count));
        }
        return (int) count;
    }

    void add(Type keyType, ValueBlock key, int keyPosition, long limit)
    {
        if (keys == null) {
            keys = Encodings.exact(keyType, limit < 0);
        }
        Layout layout = limit < 0 ? Layout.DESCENDING_KEY : Layout.ASCENDING_KEY;
        if (keys instanceof Encoding.HeadOnly headOnly && Math.abs(limit) <= FlatRankings.MAX_CAPACITY) {
            if (flat == null) {
                flat = new FlatRankings(layout, checkedCount(Math.abs(limit)));
            }
            flat.add(group(), headOnly.head(key, keyPosition));
            return;
        }
        entry.clear();
        keys.write(key, keyPosition, entry);
        long head = entry.head();
        Ranking ranking = ranking(layout, limit);
        if (!ranking.rejects(head)) {
            admit(ranking, head);
        }
    }

    void add(Type valueType, ValueBlock value, int valuePosition, Type keyType, ValueBlock key, int keyPosition, long limit)
    {
        if (keys == null || values == null) {
            keys = Encodings.forOrder(keyType, limit < 0);
            values = Encodings.exact(valueType, false);
        }
        entry.clear();
        keys.write(key, keyPosition, entry);
        long head = entry.head();
        Ranking ranking = ranking(Layout.KEY_AND_VALUE, limit);
        if (ranking.rejects(head)) {
            return;
        }
        // NULL is the only value with no bytes
        int start = entry.size();
        if (!value.isNull(valuePosition)) {
            values.write(value, valuePosition, entry);
        }
        entry.writeInt(entry.size() - start);
        admit(ranking, head);
    }

    @Override
    public long getEstimatedSize()
    {
        return super.getEstimatedSize() + (flat == null ? 0 : flat.retainedSize());
    }

    @Override
    @Nullable Summary result()
    {
        Ranking ofRows = flat == null ? null : flat.get(group());
        Summary merged = get();
        if (ofRows != null && merged != null) {
            ofRows.merge(merged.serialize());
        }
        return ofRows == null ? merged : ofRows;
    }

    private Ranking ranking(Layout layout, long limit)
    {
        if (get() instanceof Ranking ranking) {
            return ranking;
        }
        return start(new Ranking(layout, checkedCount(Math.abs(limit))));
    }

    private void admit(Ranking ranking, long head)
    {
        long before = ranking.retainedSize();
        ranking.add(head, entry.tail(), 1);
        countGrowth(ranking.retainedSize() - before);
    }

    public static final class Factory
            implements AccumulatorStateFactory<RankingState>
    {
        @Override
        public RankingState createSingleState()
        {
            return new RankingState();
        }

        @Override
        public RankingState createGroupedState()
        {
            return new RankingState();
        }
    }
}
