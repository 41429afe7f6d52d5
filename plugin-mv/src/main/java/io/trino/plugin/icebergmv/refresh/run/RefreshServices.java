package io.trino.plugin.icebergmv.refresh.run;

import com.google.inject.Inject;
import io.airlift.json.JsonCodec;
import io.trino.plugin.iceberg.delete.DeletionVectorWriter;
import io.trino.plugin.icebergmv.catalog.ViewCommitter;
import io.trino.plugin.icebergmv.refresh.commit.DistinctCounts;
import io.trino.plugin.icebergmv.refresh.commit.Upkeep;
import io.trino.plugin.icebergmv.refresh.write.WriteResult;
import io.trino.plugin.icebergmv.trino.Engine;

/**
 * What every refresh shares.
 */
public record RefreshServices(
        Engine engine,
        ViewCommitter committer,
        DeletionVectorWriter deletionVectorWriter,
        DistinctCounts distinctCounts,
        Upkeep upkeep,
        RefreshLog log,
        RefreshTickets tickets,
        RefreshTurns turns,
        JsonCodec<WriteResult> resultCodec)
{
    @Inject
    public RefreshServices {}
}
