package io.trino.plugin.icebergmv.scan.accelerate;

import io.trino.plugin.iceberg.delete.DeleteFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.LongStream;

import static org.apache.iceberg.FileContent.POSITION_DELETES;
import static org.apache.iceberg.FileFormat.PARQUET;
import static org.assertj.core.api.Assertions.assertThat;

@Tag("quick")
final class TestKnownDeletes
{
    private final KnownDeletes known = new KnownDeletes();

    @Test
    void testEachSetGivesItsOwnPositionsFromTheFewestReads()
    {
        assertThat(filesReadFor("data", 1, 2)).containsExactly(1L, 2L);
        assertThat(filesReadFor("data", 1, 2, 3)).containsExactly(3L);
        assertThat(filesReadFor("data", 1, 2)).isEmpty();
        // A rollback, and then another delete
        assertThat(filesReadFor("data", 1, 2, 4)).containsExactly(4L);
        assertThat(filesReadFor("data", 2, 4)).containsExactly(2L, 4L);
        // A delete file can list positions of several data files
        assertThat(filesReadFor("other", 2, 4, 5)).containsExactly(2L, 4L, 5L);
    }

    // Each delete file lists one position, which is its name too
    private List<Long> filesReadFor(String dataFile, long... positions)
    {
        List<Long> read = new ArrayList<>();
        Roaring64NavigableMap found = known.positions(dataFile, LongStream.of(positions).mapToObj(TestKnownDeletes::deleteFile).toList(), files -> {
            long[] listed = files.stream().map(DeleteFile::path).mapToLong(Long::parseLong).toArray();
            LongStream.of(listed).forEach(read::add);
            return Roaring64NavigableMap.bitmapOf(listed);
        });
        assertThat(found.toArray()).containsExactly(positions);
        return read;
    }

    private static DeleteFile deleteFile(long position)
    {
        return new DeleteFile(
                POSITION_DELETES, String.valueOf(position), PARQUET, 1, 1, List.of(),
                OptionalLong.empty(), OptionalLong.empty(), 1, OptionalLong.empty(), Optional.empty(), Optional.empty());
    }
}
