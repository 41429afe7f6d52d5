package io.trino.plugin.icebergmv.scan.accelerate;

import com.google.common.hash.HashCode;
import io.airlift.slice.Slice;
import io.trino.spi.Page;
import io.trino.spi.connector.FixedPageSource;
import io.trino.spi.predicate.Domain;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.LongPredicate;
import java.util.stream.Stream;

import static com.google.common.collect.Iterables.getOnlyElement;
import static io.trino.block.BlockAssertions.createLongSequenceBlock;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.VarbinaryType.VARBINARY;
import static org.assertj.core.api.Assertions.assertThat;

final class TestFingerprints
{
    private static final HashCode ID = HashCode.fromLong(1);
    private static final Clock CLOCK = Clock.fixed(Instant.parse("2026-01-01T00:00:00Z"), ZoneOffset.UTC);

    @TempDir
    Path temporary;

    @ParameterizedTest
    @CsvSource({"0, 0", "1, 0", "60000, 0", "600000, 30", "1000000, 3000"})
    void testSummaryHasEveryKeyAndFewOthers(int keys, int maxOthers)
    {
        SplittableRandom random = new SplittableRandom(keys);
        long[] fingerprints = random.longs(keys).map(Fingerprints::of).toArray();
        int channels = KeySummary.channelsFor(keys);
        List<Slice> pieces = KeySummary.pack(fingerprints, channels);
        assertThat(pieces).hasSizeLessThanOrEqualTo(32 * channels);

        WantedKeys wanted = KeySummary.unpack(List.of(Domain.multipleValues(VARBINARY, pieces))).orElseThrow();
        LongPredicate passes = key -> wanted.mayHavePrefix(WantedKeys.prefix(key)) && wanted.has(key);
        assertThat(Arrays.stream(fingerprints).allMatch(passes)).isTrue();
        assertThat(random.longs(100_000).map(Fingerprints::of).filter(passes).count()).isLessThanOrEqualTo(maxOthers);
    }

    @Test
    void testIncompleteSummaryIsIgnored()
    {
        List<Slice> pieces = KeySummary.pack(new SplittableRandom(0).longs(5000).map(Fingerprints::of).toArray(), 2);
        assertThat(KeySummary.unpack(List.of(Domain.multipleValues(VARBINARY, pieces.subList(1, pieces.size()))))).isEmpty();
        assertThat(KeySummary.unpack(List.of(Domain.multipleValues(VARBINARY, pieces).simplify(1)))).isEmpty();
    }

    @Test
    void testDamagedFileIsIgnored()
            throws IOException
    {
        FingerprintFiles files = new FingerprintFiles(directory(), 1 << 20, CLOCK);
        files.write(ID, fingerprintsOf(70_000));
        RowSelection found = files.read(ID).orElseThrow().select(WantedKeys.of(Domain.multipleValues(BIGINT, List.of(3L, 69_999L, -1L))));
        assertThat(found.firstPosition()).isEqualTo(100);
        assertThat(found.rows().stream()).containsExactly(3, 69_999);

        Path file = getOnlyElement(listing());
        byte[] bytes = Files.readAllBytes(file);
        HashCode other = HashCode.fromLong(2);
        Files.copy(file, directory().resolve(file.getFileName().toString().replace(ID.toString(), other.toString())));
        assertThat(files.read(other)).isEmpty();
        Files.write(file, Arrays.copyOf(bytes, bytes.length / 2));
        assertThat(files.read(ID)).isEmpty();
        for (int place : List.of(0, 8, 9, 5000)) {
            byte[] altered = bytes.clone();
            altered[place] ^= (byte) 0x81;
            Files.write(file, altered);
            assertThat(files.read(ID)).isEmpty();
        }
    }

    @Test
    void testOldestAndIdleFilesGo()
            throws IOException
    {
        RowFingerprints rows = fingerprintsOf(1000);
        for (int day = 0; day < 5; day++) {
            new FingerprintFiles(directory(), 18_000, Clock.offset(CLOCK, Duration.ofDays(day))).write(HashCode.fromInt(day), rows);
        }
        FingerprintFiles later = new FingerprintFiles(directory(), 18_000, Clock.offset(CLOCK, Duration.ofDays(100)));
        assertThat(listing()).hasSize(3);
        assertThat(later.read(HashCode.fromInt(1))).isEmpty();
        assertThat(later.read(HashCode.fromInt(2))).isPresent();
        later.write(ID, rows);
        assertThat(listing()).hasSize(2);
    }

    @Test
    void testDirectoryThatOthersCanEnterIsNotUsed()
            throws IOException
    {
        FingerprintFiles files = new FingerprintFiles(directory(), 1 << 20, CLOCK);
        files.write(ID, fingerprintsOf(10));
        assertThat(files.read(ID)).isPresent();

        Files.setPosixFilePermissions(directory(), PosixFilePermissions.fromString("rwxr-xr-x"));
        assertThat(files.read(ID)).isEmpty();
        files.write(HashCode.fromLong(2), fingerprintsOf(10));
        assertThat(listing()).hasSize(1);
    }

    private Path directory()
    {
        return temporary.resolve("fingerprints");
    }

    private List<Path> listing()
            throws IOException
    {
        try (Stream<Path> files = Files.list(directory())) {
            return files.toList();
        }
    }

    private static RowFingerprints fingerprintsOf(int rows)
    {
        Page page = new Page(createLongSequenceBlock(0, rows), createLongSequenceBlock(100, 100 + rows));
        return RowFingerprints.read(new FixedPageSource(List.of(page)), 1);
    }
}
