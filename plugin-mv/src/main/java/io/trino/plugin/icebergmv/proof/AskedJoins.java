package io.trino.plugin.icebergmv.proof;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.trino.plugin.icebergmv.view.JoinProof;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;

/**
 * The joins that kept a view from answering a query on this coordinator, because they had not been counted. The next refresh counts them.
 */
public final class AskedJoins
{
    private static final int MAX_JOINS = 10_000;

    private final Cache<Asked, Boolean> asked = buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(MAX_JOINS));

    private record Asked(String viewVersionId, JoinProof.Key join) {}

    public void add(String viewVersionId, JoinProof.Key join)
    {
        asked.put(new Asked(viewVersionId, join), true);
    }

    boolean contains(String viewVersionId, JoinProof.Key join)
    {
        return asked.getIfPresent(new Asked(viewVersionId, join)) != null;
    }
}
