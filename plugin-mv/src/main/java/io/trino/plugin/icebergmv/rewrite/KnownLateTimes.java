package io.trino.plugin.icebergmv.rewrite;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.trino.plugin.icebergmv.rewrite.StoredLateTimes.StateColumn;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;

/**
 * What earlier queries have found of late times. Nothing in it can go out of date.
 */
final class KnownLateTimes
{
    static final int MAX_TIMES = 100_000;

    private final Cache<List<Object>, Optional<StateColumn>> columns = buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(10_000));
    private final Cache<List<Object>, Map<Long, Long>> times = buildNonEvictableCache(CacheBuilder.newBuilder()
            .maximumWeight(5L * MAX_TIMES)
            .concurrencyLevel(1)
            .weigher((List<Object> _, Map<Long, Long> value) -> 10 + value.size()));

    Optional<StateColumn> column(List<Object> key, Supplier<Optional<StateColumn>> find)
    {
        return remember(columns, key, find);
    }

    Map<Long, Long> times(List<Object> key, Supplier<Map<Long, Long>> read)
    {
        return remember(times, key, read);
    }

    private static <T> T remember(Cache<List<Object>, T> cache, List<Object> key, Supplier<T> compute)
    {
        T value = cache.getIfPresent(key);
        if (value == null) {
            value = compute.get();
            cache.put(key, value);
        }
        return value;
    }
}
