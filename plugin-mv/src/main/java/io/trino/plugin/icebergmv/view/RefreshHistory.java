package io.trino.plugin.icebergmv.view;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import io.airlift.json.JsonCodec;
import io.airlift.log.Logger;
import org.apache.iceberg.TableMetadata;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

import static io.airlift.json.JsonCodec.jsonCodec;
import static java.util.Objects.requireNonNullElse;

/**
 * A view's latest refreshes, oldest first. It is a table property, so that it follows a rename and every cluster sees the same.
 */
public record RefreshHistory(@JsonProperty("format-version") int formatVersion, @JsonProperty("refreshes") List<RefreshRecord> refreshes)
{
    public static final int MAX_SIZE = 100;

    private static final Logger log = Logger.get(RefreshHistory.class);
    private static final JsonCodec<RefreshHistory> CODEC = jsonCodec(RefreshHistory.class);
    private static final RefreshHistory EMPTY = new RefreshHistory(StoredFormat.VERSION, List.of());

    public RefreshHistory
    {
        refreshes = ImmutableList.copyOf(requireNonNullElse(refreshes, List.of()));
    }

    public static RefreshHistory of(TableMetadata table)
    {
        String json = table.properties().get(StoredFormat.HISTORY_PROPERTY);
        try {
            return json == null ? EMPTY : StoredFormat.read(CODEC, json);
        }
        catch (IllegalArgumentException e) {
            // No row depends on the history
            log.warn(e, "Ignoring the refresh history of the view at %s", table.location());
            return EMPTY;
        }
    }

    /**
     * With this line in place of any other of its query. The last success stays, however many failures follow it.
     */
    public RefreshHistory with(RefreshRecord refresh)
    {
        List<RefreshRecord> kept = new ArrayList<>(refreshes);
        kept.removeIf(past -> past.queryId().equals(refresh.queryId()));
        kept.add(refresh);
        while (kept.size() > MAX_SIZE) {
            boolean isOnlySuccess = kept.getFirst().hasSucceeded() && kept.stream().skip(1).noneMatch(RefreshRecord::hasSucceeded);
            kept.remove(isOnlySuccess ? 1 : 0);
        }
        return new RefreshHistory(StoredFormat.VERSION, kept);
    }

    public RefreshHistory withoutErrors()
    {
        return new RefreshHistory(StoredFormat.VERSION, Lists.transform(refreshes, RefreshRecord::withoutError));
    }

    public Optional<RefreshRecord> find(String queryId)
    {
        return refreshes.stream().filter(refresh -> refresh.queryId().equals(queryId)).findFirst();
    }

    public Optional<RefreshRecord> lastSuccess()
    {
        return refreshes.reversed().stream().filter(RefreshRecord::hasSucceeded).findFirst();
    }

    public String toJson()
    {
        return StoredFormat.write(CODEC, this);
    }
}
