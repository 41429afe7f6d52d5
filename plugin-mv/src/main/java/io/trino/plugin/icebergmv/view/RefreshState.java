package io.trino.plugin.icebergmv.view;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.ImmutableSortedSet;
import io.airlift.json.JsonCodec;
import io.trino.spi.connector.ConnectorSession;
import org.apache.iceberg.Snapshot;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.airlift.json.JsonCodec.jsonCodec;
import static io.trino.plugin.icebergmv.view.StoredFormat.STATE_SUMMARY_KEY;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

/**
 * What a view's stored rows were computed from. It is committed with them.
 *
 * @param basis absent if the refresh read the latest snapshots of tables and no view's rows, or if an earlier release ran it
 */
public record RefreshState(
        @JsonProperty("format-version") int formatVersion,
        @JsonProperty("view-version-id") String viewVersionId,
        @JsonProperty("start") Start start,
        @JsonProperty("sources") List<SourceState> sources,
        @JsonProperty("context") Context context,
        @JsonProperty("contents") Contents contents,
        @JsonProperty("basis") Optional<Basis> basis)
{
    private static final JsonCodec<RefreshState> CODEC = jsonCodec(RefreshState.class);

    public RefreshState
    {
        requireNonNull(viewVersionId, "viewVersionId is null");
        requireNonNull(start, "start is null");
        requireNonNull(context, "context is null");
        requireNonNull(contents, "contents is null");
        sources = ImmutableList.copyOf(sources);
    }

    public RefreshState(int formatVersion, String viewVersionId, Start start, List<SourceState> sources, Context context, Contents contents)
    {
        this(formatVersion, viewVersionId, start, sources, context, contents, Optional.empty());
    }

    /**
     * Whether a refresh committed the snapshot.
     */
    public static boolean isIn(Snapshot snapshot)
    {
        Map<String, String> summary = summaryOf(snapshot);
        return summary.containsKey(STATE_SUMMARY_KEY) || summary.containsKey(FormatOne.STATE_SUMMARY_KEY);
    }

    /**
     * @throws IllegalArgumentException with a message that completes "its record ..."
     */
    static RefreshState of(Snapshot snapshot)
    {
        Map<String, String> summary = summaryOf(snapshot);
        String json = summary.get(STATE_SUMMARY_KEY);
        return json == null ? FormatOne.readState(summary) : StoredFormat.read(CODEC, json);
    }

    public String toJson()
    {
        return StoredFormat.write(CODEC, this);
    }

    public Instant startTime()
    {
        return Instant.ofEpochMilli(start.millis()).plusNanos(start.nanosOfMilli());
    }

    /**
     * When the snapshots in {@link #sources} were the latest.
     */
    public Instant readTime()
    {
        return basis.map(known -> Instant.ofEpochMilli(known.readMillis())).orElseGet(this::startTime);
    }

    /**
     * The rows have every change that was made before this to a table at any depth. Empty if that was not recorded.
     */
    public Optional<Instant> dataTime()
    {
        return basis.map(known -> Instant.ofEpochMilli(known.dataMillis())).or(() -> storedViews().isEmpty() ? Optional.of(startTime()) : Optional.empty());
    }

    /**
     * The views whose stored rows were read.
     */
    public List<SourceState> storedViews()
    {
        return sources.stream().filter(source -> source.kind() == SourceState.Kind.STORED_VIEW).collect(toImmutableList());
    }

    public long rowCount()
    {
        return contents.rowCount();
    }

    /**
     * Whether the rows were checked against the expectations that the view has now.
     */
    public boolean hasExpectationsOf(ViewDefinition definition)
    {
        return context.expectations().equals(definition.settings().expectations());
    }

    public RefreshState withContents(Contents newContents)
    {
        return new RefreshState(formatVersion, viewVersionId, start, sources, context, newContents, basis);
    }

    public RefreshState withSources(List<SourceState> newSources)
    {
        return new RefreshState(formatVersion, viewVersionId, start, newSources, context, contents, basis);
    }

    public RefreshState withBasis(Basis newBasis)
    {
        return new RefreshState(formatVersion, viewVersionId, start, sources, context, contents, Optional.of(newBasis));
    }

    private static Map<String, String> summaryOf(Snapshot snapshot)
    {
        return requireNonNullElse(snapshot.summary(), Map.of());
    }

    /**
     * When and where the refresh began.
     *
     * @param nanosOfMilli the rest of its clock, which {@code now()} is rounded by
     * @param timeZone its session's; {@link Context#sessionValues} has it only if the rows depend on it
     * @param catalog the name of the Trino catalog that ran it. Format 1 did not record that
     */
    public record Start(
            @JsonProperty("timestamp-ms") long millis,
            @JsonProperty("nanos-of-milli") int nanosOfMilli,
            @JsonProperty("time-zone") String timeZone,
            @JsonProperty("catalog") Optional<String> catalog)
    {
        public Start
        {
            requireNonNull(timeZone, "timeZone is null");
        }

        public static Start of(ConnectorSession session, String catalog)
        {
            Instant time = session.getStart();
            return new Start(time.toEpochMilli(), time.getNano() % 1_000_000, session.getTimeZoneKey().getId(), Optional.of(catalog));
        }
    }

    /**
     * What shaped the rows, apart from the sources.
     *
     * @param uncertainty why the rows can be out of date with no change to a tracked source
     * @param restricted whether a row filter or a mask applied
     */
    public record Context(
            @JsonProperty("routines") Map<String, String> routines,
            @JsonProperty("session-values") Map<String, String> sessionValues,
            @JsonProperty("uncertainty") Optional<String> uncertainty,
            @JsonProperty("restricted") boolean restricted,
            @JsonProperty("expectations") List<Expectation> expectations)
    {
        public Context
        {
            routines = ImmutableMap.copyOf(routines);
            sessionValues = ImmutableMap.copyOf(sessionValues);
            expectations = ImmutableList.copyOf(expectations);
        }
    }

    /**
     * What the refresh stored.
     *
     * @param rowCount of the rows that readers see
     * @param needsOwnFiles whether a timestamp is outside UTC, or the rows hold a value that another engine's compaction would alter or partitions
     * would misplace
     * @param signatures of each store by name; none if the rows cannot be merged into
     * @param snapshotIds of each private store that has had rows
     * @param keptState the names of the optional state that the last full refresh chose
     * @param rowStateBytes about how much of the visible rows' files is state
     */
    public record Contents(
            @JsonProperty("row-count") long rowCount,
            @JsonProperty("needs-own-files") boolean needsOwnFiles,
            @JsonProperty("store-signatures") Map<String, String> signatures,
            @JsonProperty("store-snapshot-ids") Map<String, Long> snapshotIds,
            @JsonProperty("kept-state") Set<String> keptState,
            @JsonProperty("row-state-bytes") long rowStateBytes,
            @JsonProperty("join-proof") JoinProof joinProof)
    {
        public Contents
        {
            signatures = ImmutableSortedMap.copyOf(signatures);
            snapshotIds = ImmutableSortedMap.copyOf(snapshotIds);
            keptState = ImmutableSortedSet.copyOf(requireNonNullElse(keptState, Set.of()));
            joinProof = requireNonNullElse(joinProof, JoinProof.NONE);
        }

        /**
         * Before any row is written.
         */
        public static Contents empty(Map<String, String> signatures, Set<String> keptState)
        {
            return new Contents(0, false, signatures, Map.of(), keptState, 0, JoinProof.NONE);
        }

        public Contents filled(long newRowCount, boolean newNeedsOwnFiles, Map<String, Long> newSnapshotIds, long newRowStateBytes)
        {
            return new Contents(newRowCount, newNeedsOwnFiles, signatures, newSnapshotIds, keptState, newRowStateBytes, joinProof);
        }

        public Contents withJoinProof(JoinProof proof)
        {
            return new Contents(rowCount, needsOwnFiles, signatures, snapshotIds, keptState, rowStateBytes, proof);
        }

        public boolean canBeMergedInto()
        {
            return !signatures.isEmpty();
        }

        public OptionalLong snapshotId(String store)
        {
            Long snapshotId = snapshotIds.get(store);
            return snapshotId == null ? OptionalLong.empty() : OptionalLong.of(snapshotId);
        }
    }
}
