package io.trino.plugin.icebergmv.maintain;

import io.trino.plugin.icebergmv.trino.StoredQuery;

/**
 * A stale view's rows as they would be after a refresh: the stored ones, combined with the change since.
 *
 * @param query it holds tokens, so it is good for the present query only
 * @param work what running it is estimated to take, in rows read
 * @param baseWork the same for the view's own query
 */
public record CurrentRows(StoredQuery query, long work, long baseWork)
{
    public boolean isCheaper()
    {
        return work < baseWork;
    }
}
