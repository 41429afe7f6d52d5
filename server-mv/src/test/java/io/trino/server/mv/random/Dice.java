package io.trino.server.mv.random;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;

final class Dice
{
    private final SplittableRandom random;

    Dice(long seed)
    {
        random = new SplittableRandom(seed);
    }

    int below(int bound)
    {
        return random.nextInt(bound);
    }

    boolean oneIn(int chances)
    {
        return below(chances) == 0;
    }

    <T> T pick(List<T> choices)
    {
        return choices.get(below(choices.size()));
    }

    String pick(String... choices)
    {
        return pick(List.of(choices));
    }

    <T> List<T> several(int least, int most, Supplier<T> supplier)
    {
        return Stream.generate(supplier).limit(least + below(most - least + 1)).toList();
    }

    <T> List<T> subset(List<T> choices)
    {
        return choices.stream().filter(_ -> oneIn(2)).toList();
    }

    <T> List<T> shuffled(List<T> values)
    {
        List<T> copy = new ArrayList<>(values);
        Collections.shuffle(copy, random);
        return copy;
    }
}
