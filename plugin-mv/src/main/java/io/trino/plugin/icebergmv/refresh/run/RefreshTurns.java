package io.trino.plugin.icebergmv.refresh.run;

import com.google.common.util.concurrent.Uninterruptibles;
import io.trino.spi.connector.SchemaTableName;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.function.BooleanSupplier;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * Keeps the scheduler or a graph's refresh from meeting another refresh of a view on this coordinator, which would fail one of them:
 * whichever comes second waits for a while, before it loads the view.
 */
public final class RefreshTurns
{
    private static final Duration MAX_WAIT = Duration.ofMinutes(1);

    private final Map<String, Turn> turns = new HashMap<>();

    void await(String queryId, SchemaTableName view, boolean isPlain, BooleanSupplier hasEnded)
    {
        List<Turn> earlier;
        synchronized (this) {
            if (hasEnded.getAsBoolean() || turns.containsKey(queryId)) {
                return;
            }
            earlier = turns.values().stream().filter(turn -> turn.view().equals(view) && !(turn.isPlain() && isPlain)).collect(toImmutableList());
            turns.put(queryId, new Turn(view, isPlain, new CountDownLatch(1)));
        }
        Instant deadline = Instant.now().plus(MAX_WAIT);
        earlier.forEach(turn -> {
            var _ = Uninterruptibles.awaitUninterruptibly(turn.over(), Duration.between(Instant.now(), deadline));
        });
    }

    synchronized void end(String queryId)
    {
        Optional.ofNullable(turns.remove(queryId)).ifPresent(turn -> turn.over().countDown());
    }

    public synchronized boolean isTaken(SchemaTableName view)
    {
        return turns.values().stream().anyMatch(turn -> turn.view().equals(view));
    }

    private record Turn(SchemaTableName view, boolean isPlain, CountDownLatch over) {}
}
