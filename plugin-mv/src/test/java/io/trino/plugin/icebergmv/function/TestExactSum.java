package io.trino.plugin.icebergmv.function;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

import static org.assertj.core.api.Assertions.assertThat;

@Tag("quick")
final class TestExactSum
{
    private static final double[] AWKWARD = {0.0, -0.0, 0.1, 1, 0x1p53, 0x1p-53, Double.MIN_VALUE, Double.MIN_NORMAL, Double.MAX_VALUE, 0x1p31, 0x1p970};

    @Test
    void testSumsAreRoundedOnceAndStoredAlikeInAnyOrder()
    {
        Random random = new Random(1);
        for (int trial = 0; trial < 2000; trial++) {
            List<Double> values = values(random, trial % 100 == 0 ? 3000 : 6, trial % 3);
            List<Double> takenBack = values(random, 3, 2);
            takenBack.addAll(List.of(Double.NaN, Double.NEGATIVE_INFINITY));

            ExactSum plain = new ExactSum();
            values.forEach(value -> plain.add(value, 1));
            ExactSumState state = new ExactSumState();
            takenBack.forEach(value -> state.add(value, 1));
            values.reversed().forEach(value -> state.add(value, 1));
            takenBack.forEach(value -> state.add(value, -1));

            assertThat(state.total()).as("%s", values).isEqualTo(plain.serialize(0));
            assertThat(Double.valueOf(ExactSumFunctions.round(state.total()))).as("%s", values).isEqualTo(Double.valueOf(sum(values).doubleValue()));
        }
    }

    @Test
    void testComomentsLoseNothingToCancellation()
    {
        Random random = new Random(2);
        for (int trial = 0; trial < 500; trial++) {
            int count = trial % 100 == 0 ? 1500 : 1 + random.nextInt(5);
            List<Double> xs = values(random, count, trial % 3);
            List<Double> ys = values(random, count, trial % 2);
            ExactSum x = new ExactSum();
            ExactSum y = new ExactSum();
            ExactSumState products = new ExactSumState();
            BigDecimal exactProducts = BigDecimal.ZERO;
            for (int i = 0; i < count; i++) {
                x.add(xs.get(i), 1);
                y.add(ys.get(i), 1);
                products.addProduct(xs.get(i), ys.get(i), 1);
                exactProducts = exactProducts.add(new BigDecimal(xs.get(i)).multiply(new BigDecimal(ys.get(i))));
            }
            BigDecimal rows = BigDecimal.valueOf(count);
            double expected = exactProducts.multiply(rows).subtract(sum(xs).multiply(sum(ys))).divide(rows, MathContext.DECIMAL128).doubleValue();
            assertThat(ExactSumFunctions.comoment(count, x.serialize(0), y.serialize(0), products.total()))
                    .as("%s and %s", xs, ys)
                    .isBetween(Math.nextDown(expected), Math.nextUp(expected));
        }
    }

    private static List<Double> values(Random random, int count, int kind)
    {
        List<Double> values = new ArrayList<>();
        while (values.size() < count) {
            double value = switch (kind) {
                case 0 -> 1e9 + random.nextInt(1000) / 100.0;
                case 1 -> AWKWARD[random.nextInt(AWKWARD.length)] * (random.nextBoolean() ? 1 : -1);
                default -> Double.longBitsToDouble(random.nextLong());
            };
            if (Double.isFinite(value)) {
                values.add(value);
            }
        }
        return values;
    }

    private static BigDecimal sum(List<Double> values)
    {
        return values.stream().map(BigDecimal::new).reduce(BigDecimal.ZERO, BigDecimal::add);
    }
}
