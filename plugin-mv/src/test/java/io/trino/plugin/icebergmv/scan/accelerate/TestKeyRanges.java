package io.trino.plugin.icebergmv.scan.accelerate;

import io.trino.spi.Page;
import io.trino.spi.connector.FixedPageSource;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;

import static io.trino.block.BlockAssertions.createLongsBlock;
import static io.trino.spi.type.BigintType.BIGINT;
import static org.assertj.core.api.Assertions.assertThat;

@Tag("quick")
final class TestKeyRanges
{
    @Test
    void testGapBetweenOldAndNewKeysStaysOpen()
    {
        Domain simple = simplify(keys(LongStream.concat(LongStream.range(0, 3000), LongStream.range(1_000_000, 1_003_000)).map(key -> key * 4), false), 10);
        assertThat(simple.includesNullableValue(2_000_000L)).isFalse();
        assertThat(simple.isNullAllowed()).isFalse();
    }

    @Test
    void testNoKeyIsLost()
    {
        Random random = new Random(1);
        for (int round = 0; round < 200; round++) {
            Domain values = keys(LongStream.concat(random.longs(1 + random.nextInt(20)), random.longs(10, -20, 20)), random.nextBoolean());
            Domain domain = random.nextBoolean() ? values : values.complement();
            int maxRanges = 1 + random.nextInt(20);
            Domain simple = simplify(domain, maxRanges);
            assertThat(simple.contains(domain)).isTrue();
            assertThat(simple.getValues().getRanges().getRangeCount()).isLessThanOrEqualTo(maxRanges);
        }
    }

    @Test
    void testZoneIsSkippedOnlyIfItsRangeHasNoKey()
    {
        RowRangeBounds zones = RowRangeBounds.read(
                new FixedPageSource(List.of(
                        new Page(createLongsBlock(12, 10), createLongsBlock(0, 1)),
                        new Page(createLongsBlock(19L, null, 11L), createLongsBlock(2, 3, 4)),
                        new Page(createLongsBlock(null, (Long) null), createLongsBlock(5, 6)),
                        new Page(createLongsBlock(20, 15), createLongsBlock(7, 8)))),
                BIGINT);
        assertThat(zones.select(keys(LongStream.of(10, 20), false)).rows().stream()).containsExactly(0, 1, 7, 8);
        assertThat(zones.select(keys(LongStream.of(30), true)).rows().stream()).containsExactly(2, 3, 4, 5, 6);
    }

    private static Domain keys(LongStream keys, boolean nullAllowed)
    {
        return Domain.multipleValues(BIGINT, keys.boxed().toList(), nullAllowed);
    }

    private static Domain simplify(Domain domain, int maxRanges)
    {
        return KeyRanges.simplify(TupleDomain.withColumnDomains(Map.of("key", domain)), maxRanges).getDomain("key", BIGINT);
    }
}
