package io.trino.plugin.icebergmv.sandbox.benchmark;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableTable;
import com.google.common.collect.ListMultimap;

import java.util.List;
import java.util.function.BiFunction;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;

import static java.lang.Math.min;

/**
 * Runs each piece of work on each side, round after round. The sides take turns to go first.
 *
 * @param baselineRounds how many of the measured rounds a baseline runs in, where a suite can do without it in the rest
 */
record Race(int warmUpRounds, int measuredRounds, int maxRepeats, int baselineRounds)
{
    Race(int warmUpRounds, int measuredRounds, int maxRepeats)
    {
        this(warmUpRounds, measuredRounds, maxRepeats, measuredRounds);
    }

    /**
     * For work so short that a few rounds would measure only noise.
     */
    Race times(int factor)
    {
        int repeats = min(factor, maxRepeats);
        return new Race(warmUpRounds * repeats, measuredRounds * repeats, maxRepeats);
    }

    boolean isLast(int round)
    {
        return round == warmUpRounds + measuredRounds - 1;
    }

    // The first rounds, so that the baseline never meets the changes of several
    boolean hasBaseline(int round)
    {
        return round < warmUpRounds + baselineRounds;
    }

    /**
     * The sides of each round.
     *
     * @param sides the first is the baseline
     */
    <S> IntFunction<List<S>> sparingBaseline(List<S> sides)
    {
        return round -> hasBaseline(round) ? sides : sides.subList(1, sides.size());
    }

    <W, S> Results<W, S> run(List<W> work, List<S> sides, BiFunction<W, S, Measurement> measure)
    {
        return run(work, _ -> sides, _ -> {}, measure, _ -> {});
    }

    <W, S> Results<W, S> run(
            List<W> work,
            IntFunction<List<S>> sidesOfRound,
            IntConsumer beforeRound,
            BiFunction<W, S, Measurement> measure,
            IntConsumer afterRound)
    {
        record Key<W, S>(W work, S side) {}

        ListMultimap<Key<W, S>, Measurement> runs = ArrayListMultimap.create();
        for (int round = 0; round < warmUpRounds + measuredRounds; round++) {
            beforeRound.accept(round);
            List<S> sides = sidesOfRound.apply(round);
            for (W item : work) {
                for (S side : round % 2 == 0 ? sides : sides.reversed()) {
                    Measurement measurement = measure.apply(item, side);
                    if (round >= warmUpRounds) {
                        runs.put(new Key<>(item, side), measurement);
                    }
                }
            }
            afterRound.accept(round);
        }

        ImmutableTable.Builder<W, S, Measurement> medians = ImmutableTable.builder();
        runs.keySet().forEach(key -> medians.put(key.work(), key.side(), Measurement.medianOf(runs.get(key))));
        return new Results<>(medians.buildOrThrow());
    }

    record Results<W, S>(ImmutableTable<W, S, Measurement> medians)
    {
        Measurement of(W work, S side)
        {
            Measurement median = medians.get(work, side);
            if (median == null) {
                throw new IllegalArgumentException("%s did not run on %s".formatted(work, side));
            }
            return median;
        }
    }
}
