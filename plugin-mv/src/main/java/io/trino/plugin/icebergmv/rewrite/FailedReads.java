package io.trino.plugin.icebergmv.rewrite;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.inject.Inject;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.spi.ErrorCode;
import io.trino.spi.ErrorCodeSupplier;
import io.trino.spi.connector.ConnectorSession;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_BAD_DATA;
import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CANNOT_OPEN_SPLIT;
import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CURSOR_ERROR;
import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_FILESYSTEM_ERROR;
import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_INVALID_METADATA;
import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_MISSING_METADATA;
import static io.trino.plugin.icebergmv.view.ViewErrorCode.MATERIALIZED_VIEW_FILE_CORRUPT;
import static io.trino.plugin.icebergmv.view.ViewErrorCode.MATERIALIZED_VIEW_FILE_LOST;
import static io.trino.spi.StandardErrorCode.GENERIC_INTERNAL_ERROR;

/**
 * Lets a query that could not read a file run again without the views that it was given. A sound view can lead to such a file too:
 * one of its own that the storage denies to this user, or one that a source has removed since the last refresh.
 */
public final class FailedReads
{
    static final Duration PAUSE = Duration.ofMinutes(5);

    private static final Set<ErrorCode> READ_ERRORS = Stream.<ErrorCodeSupplier>of(
                    ICEBERG_BAD_DATA,
                    ICEBERG_CANNOT_OPEN_SPLIT,
                    ICEBERG_CURSOR_ERROR,
                    ICEBERG_FILESYSTEM_ERROR,
                    ICEBERG_INVALID_METADATA,
                    ICEBERG_MISSING_METADATA,
                    MATERIALIZED_VIEW_FILE_CORRUPT,
                    MATERIALIZED_VIEW_FILE_LOST,
                    // Iceberg's own exceptions reach the engine as this
                    GENERIC_INTERNAL_ERROR)
            .map(ErrorCodeSupplier::toErrorCode)
            .collect(toImmutableSet());

    private final Recent recent;
    private final Engine engine;
    private final Map<String, Set<Use>> usesByQuery = new ConcurrentHashMap<>();

    @Inject
    FailedReads(Recent recent, Engine engine)
    {
        this.recent = recent;
        this.engine = engine;
    }

    /**
     * The id of the user's query that has just failed with these rows of the view.
     */
    Optional<String> recentFailure(ConnectorSession session, MaterializedView view)
    {
        return Optional.ofNullable(recent.queryIds.getIfPresent(Use.of(session, view)));
    }

    void watch(ConnectorSession session, MaterializedView view)
    {
        usesByQuery.computeIfAbsent(session.getQueryId(), _ -> ConcurrentHashMap.newKeySet()).add(Use.of(session, view));
    }

    public void afterQuery(ConnectorSession session)
    {
        Set<Use> uses = usesByQuery.remove(session.getQueryId());
        if (uses != null && engine.failure(session).filter(error -> READ_ERRORS.contains(error.getErrorCode())).isPresent()) {
            uses.forEach(use -> recent.queryIds.put(use, session.getQueryId()));
        }
    }

    private record Use(String user, String tableUuid, OptionalLong refreshedSnapshotId)
    {
        static Use of(ConnectorSession session, MaterializedView view)
        {
            return new Use(session.getUser(), view.table().uuid(), view.refreshedSnapshotId());
        }
    }

    /**
     * What outlives the transaction.
     */
    static final class Recent
    {
        private static final int MAX_USES = 10_000;

        private final Cache<Use, String> queryIds = buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(MAX_USES).expireAfterWrite(PAUSE));

        @Inject
        Recent() {}
    }
}
