package io.trino.plugin.icebergmv.view;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.trino.QueryCost;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

import static io.trino.plugin.icebergmv.view.RefreshRecord.State.FAILED;
import static io.trino.plugin.icebergmv.view.RefreshRecord.State.SUCCEEDED;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

/**
 * One refresh, as the history has it.
 *
 * @param reasonCode why it was full, or its error
 */
public record RefreshRecord(
        @JsonUnwrapped Start start,
        @JsonProperty("state") State state,
        @JsonProperty("technique") Optional<Technique> technique,
        @JsonProperty("reason-code") Optional<String> reasonCode,
        @JsonProperty("reason") Optional<String> reason,
        @JsonUnwrapped Estimates estimates,
        @JsonUnwrapped Result result)
{
    public RefreshRecord
    {
        requireNonNull(state, "state is null");
    }

    // Jackson would buffer each line once for every unwrapped part, and a refresh reads the whole history
    @JsonCreator
    public static RefreshRecord fromJson(
            @JsonProperty("query-id") String queryId,
            @JsonProperty("user") String user,
            @JsonProperty("trigger") Trigger trigger,
            @JsonProperty("start-ms") long startMillis,
            @JsonProperty("state") State state,
            @JsonProperty("technique") Optional<Technique> technique,
            @JsonProperty("reason-code") Optional<String> reasonCode,
            @JsonProperty("reason") Optional<String> reason,
            @JsonProperty("full-estimate") Optional<Estimate> fullEstimate,
            @JsonProperty("incremental-estimate") Optional<Estimate> incrementalEstimate,
            @JsonProperty("end-ms") OptionalLong endMillis,
            @JsonProperty("rows-inserted") OptionalLong rowsInserted,
            @JsonProperty("rows-deleted") OptionalLong rowsDeleted,
            @JsonProperty("violations") Map<String, Long> violations,
            @JsonProperty("cpu-ms") OptionalLong cpuMillis,
            @JsonProperty("rows-read") OptionalLong rowsRead,
            @JsonProperty("bytes-read") OptionalLong bytesRead)
    {
        return new RefreshRecord(
                new Start(queryId, user, trigger, startMillis),
                state,
                technique,
                reasonCode,
                reason,
                new Estimates(fullEstimate, incrementalEstimate),
                new Result(endMillis, rowsInserted, rowsDeleted, violations, new Cost(cpuMillis, rowsRead, bytesRead)));
    }

    public static RefreshRecord running(String queryId, String user, Trigger trigger, long startMillis)
    {
        Start start = new Start(queryId, user, trigger, startMillis);
        return new RefreshRecord(start, State.RUNNING, Optional.empty(), Optional.empty(), Optional.empty(), Estimates.NONE, Result.NONE);
    }

    public String queryId()
    {
        return start.queryId();
    }

    public boolean hasSucceeded()
    {
        return state == State.SUCCEEDED;
    }

    /**
     * Empty while it runs.
     */
    public Optional<Duration> elapsed()
    {
        return result.endMillis().stream().mapToObj(end -> Duration.ofMillis(end - start.millis())).findFirst();
    }

    public RefreshRecord planned(Technique chosen, Optional<String> note, Estimates newEstimates)
    {
        return new RefreshRecord(start, state, Optional.of(chosen), Optional.empty(), note, newEstimates, result);
    }

    public RefreshRecord plannedInFull(Reason cause, Estimates newEstimates)
    {
        Optional<Technique> full = Optional.of(Technique.FULL_RECOMPUTE);
        return new RefreshRecord(start, state, full, Optional.of(cause.code().name()), Optional.of(cause.message()), newEstimates, result);
    }

    public RefreshRecord succeeded(long inserted, long deleted, Map<String, Long> violations, Optional<QueryCost> cost)
    {
        Result counted = new Result(
                OptionalLong.of(System.currentTimeMillis()),
                OptionalLong.of(inserted),
                OptionalLong.of(deleted),
                violations,
                cost.map(Cost::of).orElse(Cost.UNKNOWN));
        return new RefreshRecord(start, State.SUCCEEDED, technique, reasonCode, reason, estimates, counted);
    }

    public RefreshRecord failed(String code, String message, Map<String, Long> violations)
    {
        Result uncounted = new Result(OptionalLong.of(System.currentTimeMillis()), OptionalLong.empty(), OptionalLong.empty(), violations, Cost.UNKNOWN);
        return new RefreshRecord(start, State.FAILED, technique, Optional.of(code), Optional.of(message), estimates, uncounted);
    }

    /**
     * For the history of a replaced view. An error can quote the old query's sources, and only the new query says who may see it.
     */
    public RefreshRecord withoutError()
    {
        Optional<String> kept = state == State.FAILED ? Optional.of("The error is not kept, because the view has been replaced since") : reason;
        return new RefreshRecord(start, state, technique, reasonCode, kept, estimates, result);
    }

    public enum Trigger
    {
        MANUAL,
        SCHEDULE,
    }

    public enum State
    {
        RUNNING,
        SUCCEEDED,
        FAILED,
    }

    /**
     * Who asked for the refresh, and when.
     */
    public record Start(
            @JsonProperty("query-id") String queryId,
            @JsonProperty("user") String user,
            @JsonProperty("trigger") Trigger trigger,
            @JsonProperty("start-ms") long millis)
    {
        public Start
        {
            requireNonNull(queryId, "queryId is null");
            requireNonNull(user, "user is null");
            requireNonNull(trigger, "trigger is null");
        }
    }

    /**
     * @param violations how many of the rows that the refresh wrote violated each expectation
     */
    public record Result(
            @JsonProperty("end-ms") OptionalLong endMillis,
            @JsonProperty("rows-inserted") OptionalLong rowsInserted,
            @JsonProperty("rows-deleted") OptionalLong rowsDeleted,
            @JsonProperty("violations") Map<String, Long> violations,
            @JsonUnwrapped Cost cost)
    {
        static final Result NONE = new Result(OptionalLong.empty(), OptionalLong.empty(), OptionalLong.empty(), Map.of(), Cost.UNKNOWN);

        public Result
        {
            violations = ImmutableMap.copyOf(requireNonNullElse(violations, Map.of()));
        }
    }

    public record Cost(
            @JsonProperty("cpu-ms") OptionalLong cpuMillis,
            @JsonProperty("rows-read") OptionalLong rowsRead,
            @JsonProperty("bytes-read") OptionalLong bytesRead)
    {
        public static final Cost UNKNOWN = new Cost(OptionalLong.empty(), OptionalLong.empty(), OptionalLong.empty());

        static Cost of(QueryCost cost)
        {
            return new Cost(OptionalLong.of(cost.cpuMillis()), OptionalLong.of(cost.rowsRead()), OptionalLong.of(cost.bytesRead()));
        }

        public Optional<Duration> cpuTime()
        {
            return cpuMillis.stream().mapToObj(Duration::ofMillis).findFirst();
        }
    }

    public record Estimates(@JsonProperty("full-estimate") Optional<Estimate> full, @JsonProperty("incremental-estimate") Optional<Estimate> incremental)
    {
        public static final Estimates NONE = new Estimates(Optional.empty(), Optional.empty());
    }

    /**
     * @param work in rows read, with a written row counting as several
     */
    public record Estimate(@JsonProperty("work") long work, @JsonProperty("ms") long millis) {}
}
