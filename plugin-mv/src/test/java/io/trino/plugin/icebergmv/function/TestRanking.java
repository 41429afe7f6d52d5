package io.trino.plugin.icebergmv.function;

import io.airlift.slice.Slice;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

@Tag("quick")
final class TestRanking
{
    private static final int WINNERS = 2;
    private static final int CAPACITY = 4;

    // The change is cut short too, and has rows that cancel out
    @Test
    void testMergedRankingIsRightOrLost()
    {
        Random random = new Random(3);
        int lost = 0;
        int steps = 5000;
        List<Integer> rows = new ArrayList<>();
        Slice stored = null;
        for (int step = 0; step < steps; step++) {
            List<Integer> added = new ArrayList<>(random.ints(random.nextInt(4), 0, 40).boxed().toList());
            List<Integer> removed = new ArrayList<>();
            for (int left = random.nextInt(5); left > 0 && !rows.isEmpty(); left--) {
                removed.add(rows.remove(random.nextInt(rows.size())));
            }
            if (step % 50 == 0) {
                added.addAll(random.ints(30, 0, 40).boxed().toList());
            }
            rows.addAll(added);
            List<Integer> spurious = random.ints(random.nextInt(3), 0, 40).boxed().toList();
            added.addAll(spurious);
            removed.addAll(spurious);

            stored = RankingFunctions.merge(stored, rank(added), rank(removed), WINNERS, CAPACITY + 1);
            if (stored != null && stored.length() == 0) {
                lost++;
                stored = rank(rows);
            }
            assertThat(best(stored)).isEqualTo(rows.stream().sorted().limit(WINNERS).toList());
        }
        assertThat(lost).isBetween(1, steps / 10);
    }

    @Test
    void testPartsGiveTheSameBytesAsTheWhole()
    {
        Random random = new Random(4);
        for (int trial = 0; trial < 500; trial++) {
            List<Integer> rows = random.ints(2 + random.nextInt(12), 0, 12).boxed().toList();
            int split = 1 + random.nextInt(rows.size() - 1);
            Ranking combined = Ranking.deserialize(requireNonNull(rank(rows.subList(split, rows.size()))));
            combined.merge(requireNonNull(rank(rows.subList(0, split))));
            assertThat(combined.serialize()).isEqualTo(rank(rows));
        }
    }

    @Test
    void testFlatRankingsGiveTheSameBytes()
    {
        Random random = new Random(5);
        long[] heads = {0, 1, 2, 3, Long.MAX_VALUE, Long.MIN_VALUE, -2, -1};
        FlatRankings flat = new FlatRankings(Ranking.Layout.ASCENDING_KEY, CAPACITY);
        for (int group = 0; group < 1000; group++) {
            assertThat(flat.get(group)).isNull();
            Ranking ranking = new Ranking(Ranking.Layout.ASCENDING_KEY, CAPACITY);
            for (int choice : random.ints(1 + random.nextInt(10), 0, heads.length).toArray()) {
                flat.add(group, heads[choice]);
                ranking.add(heads[choice], Ranking.NO_TAIL, 1);
            }
            assertThat(requireNonNull(flat.get(group)).serialize()).isEqualTo(ranking.serialize());
        }
    }

    private static @Nullable Slice rank(List<Integer> rows)
    {
        Ranking ranking = new Ranking(Ranking.Layout.ASCENDING_KEY, CAPACITY);
        for (int row : rows) {
            if (!ranking.rejects(row / 3)) {
                ranking.add(row / 3, new byte[row % 3], 1);
            }
        }
        return rows.isEmpty() ? null : ranking.serialize();
    }

    private static List<Integer> best(@Nullable Slice bytes)
    {
        if (bytes == null) {
            return List.of();
        }
        Ranking ranking = Ranking.deserialize(bytes);
        List<Integer> rows = new ArrayList<>();
        for (int i = 0; i < ranking.size(); i++) {
            ByteBuffer entry = ranking.result(i);
            rows.addAll(Collections.nCopies((int) ranking.rows(i), (int) entry.getLong() * 3 + entry.remaining()));
        }
        return rows.stream().limit(WINNERS).toList();
    }
}
