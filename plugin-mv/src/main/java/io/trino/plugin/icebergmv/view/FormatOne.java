package io.trino.plugin.icebergmv.view;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.collect.Lists;
import io.airlift.json.JsonCodec;
import io.trino.plugin.icebergmv.incremental.Store;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;

import static io.airlift.json.JsonCodec.jsonCodec;

/**
 * Reads a refresh state of stored format 1. Its definitions, histories and data files are those of format 2.
 */
final class FormatOne
{
    static final String STATE_SUMMARY_KEY = "refresh-state";

    private static final JsonCodec<State> CODEC = jsonCodec(State.class);

    private FormatOne() {}

    static RefreshState readState(Map<String, String> summary)
    {
        return StoredFormat.read(CODEC, summary.getOrDefault(STATE_SUMMARY_KEY, "")).upgraded();
    }

    public record State(RefreshState upgraded)
    {
        @JsonCreator
        public static State of(
                @JsonProperty("view-version-id") String viewVersionId,
                @JsonProperty("refresh-start-timestamp-ms") long startMillis,
                @JsonProperty("refresh-start-nanos-of-milli") int startNanosOfMilli,
                @JsonProperty("time-zone") String timeZone,
                @JsonProperty("source-states") List<Source> sources,
                @JsonProperty("routines") Map<String, String> routines,
                @JsonProperty("session-values") Map<String, String> sessionValues,
                @JsonProperty("uncertainty") Optional<String> uncertainty,
                @JsonProperty("restricted") boolean restricted,
                @JsonProperty("expectations") List<Expectation> expectations,
                @JsonProperty("state-layout") Optional<String> signature,
                @JsonProperty("has-zones") boolean needsOwnFiles,
                @JsonProperty("row-count") long rowCount,
                @JsonProperty("hidden-snapshot-id") Optional<Long> hiddenSnapshotId)
        {
            Map<String, String> signatures = signature.map(text -> Map.of(Store.ROWS, text, Store.HIDDEN, text)).orElse(Map.of());
            Map<String, Long> snapshotIds = hiddenSnapshotId.map(id -> Map.of(Store.HIDDEN, id)).orElse(Map.of());
            return new State(new RefreshState(
                    StoredFormat.VERSION,
                    viewVersionId,
                    new RefreshState.Start(startMillis, startNanosOfMilli, timeZone, Optional.empty()),
                    Lists.transform(sources, Source::upgraded),
                    new RefreshState.Context(routines, sessionValues, uncertainty, restricted, expectations),
                    new RefreshState.Contents(rowCount, needsOwnFiles, signatures, snapshotIds, Set.of(), 0, JoinProof.NONE)));
        }
    }

    public record Source(SourceState upgraded)
    {
        @JsonCreator
        public static Source of(
                @JsonProperty("type") SourceState.Kind kind,
                @JsonProperty("catalog") String catalog,
                @JsonProperty("namespace") String schema,
                @JsonProperty("name") String table,
                @JsonProperty("uuid") Optional<String> uuid,
                @JsonProperty("snapshot-id") OptionalLong snapshotId,
                @JsonProperty("version-id") Optional<String> versionId,
                @JsonProperty("pinned") boolean pinned,
                @JsonProperty("schema-id") OptionalInt schemaId,
                @JsonProperty("schema-digest") Optional<String> schemaDigest,
                @JsonProperty("fields") List<SourceColumns.Field> fields,
                @JsonProperty("name-mappings") Optional<Map<String, String>> nameMappings)
        {
            return new Source(new SourceState(
                    kind,
                    new SourceState.Name(catalog, schema, table),
                    uuid,
                    snapshotId,
                    pinned,
                    versionId,
                    new SourceColumns(schemaId, schemaDigest, fields, nameMappings)));
        }
    }
}
