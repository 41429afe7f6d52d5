package io.trino.plugin.icebergmv.view;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import io.airlift.json.JsonCodec;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

import static io.airlift.json.JsonCodec.jsonCodec;
import static java.util.Objects.requireNonNull;

/**
 * What a view's stored rows were computed from. It is committed with them.
 *
 * @param startMillis the refresh's clock
 * @param startNanosOfMilli the rest of it, which {@code now()} is rounded by
 * @param timeZone the refreshing session's; {@code sessionValues} has it only if the rows depend on it
 * @param uncertainty why the rows can be out of date with no change to a tracked source
 * @param restricted whether a row filter or a mask shaped the rows
 * @param stateSignature of the state columns; empty if the rows cannot be merged into
 * @param needsOwnFiles whether a timestamp is outside UTC, or the rows hold a value that another engine's compaction would alter or partitions would misplace
 */
public record RefreshState(
        @JsonProperty("format-version") int formatVersion,
        @JsonProperty("view-version-id") String viewVersionId,
        @JsonProperty("refresh-start-timestamp-ms") long startMillis,
        @JsonProperty("refresh-start-nanos-of-milli") int startNanosOfMilli,
        @JsonProperty("time-zone") String timeZone,
        @JsonProperty("source-states") List<SourceState> sources,
        @JsonProperty("routines") Map<String, String> routines,
        @JsonProperty("session-values") Map<String, String> sessionValues,
        @JsonProperty("uncertainty") Optional<String> uncertainty,
        @JsonProperty("restricted") boolean restricted,
        @JsonProperty("expectations") List<Expectation> expectations,
        @JsonProperty("state-layout") Optional<String> stateSignature,
        @JsonProperty("has-zones") boolean needsOwnFiles,
        @JsonProperty("row-count") long rowCount,
        @JsonProperty("hidden-snapshot-id") OptionalLong hiddenSnapshotId)
{
    private static final JsonCodec<RefreshState> CODEC = jsonCodec(RefreshState.class);

    public RefreshState
    {
        requireNonNull(viewVersionId, "viewVersionId is null");
        requireNonNull(timeZone, "timeZone is null");
        sources = ImmutableList.copyOf(sources);
        routines = ImmutableMap.copyOf(routines);
        sessionValues = ImmutableMap.copyOf(sessionValues);
        expectations = ImmutableList.copyOf(expectations);
    }

    static RefreshState fromJson(String json)
    {
        return StoredFormat.read(CODEC, json);
    }

    public String toJson()
    {
        return StoredFormat.write(CODEC, this);
    }

    public Instant startTime()
    {
        return Instant.ofEpochMilli(startMillis).plusNanos(startNanosOfMilli);
    }

    /**
     * Whether the rows were checked against the expectations that the view has now.
     */
    public boolean hasExpectationsOf(ViewDefinition definition)
    {
        return expectations.equals(definition.settings().expectations());
    }

    public RefreshState withRows(boolean newNeedsOwnFiles, long newRowCount, OptionalLong newHiddenSnapshotId)
    {
        return new RefreshState(
                formatVersion,
                viewVersionId,
                startMillis,
                startNanosOfMilli,
                timeZone,
                sources,
                routines,
                sessionValues,
                uncertainty,
                restricted,
                expectations,
                stateSignature,
                newNeedsOwnFiles,
                newRowCount,
                newHiddenSnapshotId);
    }
}
