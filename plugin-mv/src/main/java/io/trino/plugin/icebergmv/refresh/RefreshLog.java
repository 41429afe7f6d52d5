package io.trino.plugin.icebergmv.refresh;

import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.spi.connector.SchemaTableName;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * The refreshes that are running on this coordinator. Those that have ended are in their views' histories.
 */
public final class RefreshLog
{
    private final Map<String, Running> running = new ConcurrentHashMap<>();

    public List<RefreshRecord> running(SchemaTableName view)
    {
        return running.values().stream().filter(refresh -> refresh.view().equals(view)).map(Running::record).collect(toImmutableList());
    }

    void started(SchemaTableName view, RefreshRecord record)
    {
        running.put(record.queryId(), new Running(view, record));
    }

    void ended(RefreshRecord record)
    {
        running.remove(record.queryId());
    }

    private record Running(SchemaTableName view, RefreshRecord record) {}
}
