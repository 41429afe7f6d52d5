package io.trino.server.mv.automatic;

import io.trino.server.mv.saved.SavedDocumentsConfig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;

import static io.trino.server.mv.automatic.Simulation.LIMITS;
import static java.time.Instant.EPOCH;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

final class TestMemory
{
    @Test
    void testFailuresAndDropsDoubleApart()
    {
        Memory memory = Memory.blank(EPOCH).afterFailure("view", EPOCH, LIMITS).afterFailure("view", EPOCH, LIMITS).afterLoss("view", 1, EPOCH, LIMITS);
        assertThat(waitOf(memory)).isEqualTo(Duration.ofDays(1));
        assertThat(waitOf(memory.afterLoss("view", 1, EPOCH, LIMITS))).isEqualTo(Duration.ofDays(2));
        assertThat(waitOf(memory.afterFailure("view", EPOCH, LIMITS))).isEqualTo(LIMITS.interval().multipliedBy(16));
    }

    @Test
    void testHoldWithoutFailuresLoads(@TempDir Path directory)
            throws IOException
    {
        Files.writeString(directory.resolve("automatic.json"),
                """
                {"version": 1, "content": {"entries": [], "views": {}, "memory": {
                    "watchedSince": "1970-01-01T00:00:00Z", "lastRound": "1970-01-01T00:00:00Z",
                    "holds": {"view": {"until": "1970-01-01T00:00:01Z", "strikes": 2, "bytes": 3}}}}}""");
        Journal journal = new Journal(new SavedDocumentsConfig().setDirectory(directory.toString()));
        assertThat(journal.memory().holds()).containsEntry("view", new Memory.Hold(Instant.ofEpochSecond(1), 2, 0, 3));
    }

    private static Duration waitOf(Memory memory)
    {
        return Duration.between(EPOCH, requireNonNull(memory.holds().get("view")).until());
    }
}
