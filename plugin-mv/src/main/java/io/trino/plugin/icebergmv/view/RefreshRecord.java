package io.trino.plugin.icebergmv.view;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.collect.ImmutableMap;
import io.trino.plugin.icebergmv.incremental.Technique;

import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

/**
 * One refresh, as the history has it.
 *
 * @param violations how many of the rows that the refresh wrote violated each expectation
 */
public record RefreshRecord(
        @JsonProperty("query-id") String queryId,
        @JsonProperty("user") String user,
        @JsonProperty("trigger") Trigger trigger,
        @JsonProperty("state") State state,
        @JsonProperty("technique") Optional<Technique> technique,
        @JsonProperty("reason-code") Optional<String> reasonCode,
        @JsonProperty("reason") Optional<String> reason,
        @JsonProperty("start-ms") long startMillis,
        @JsonProperty("end-ms") OptionalLong endMillis,
        @JsonProperty("rows-inserted") OptionalLong rowsInserted,
        @JsonProperty("rows-deleted") OptionalLong rowsDeleted,
        @JsonProperty("full-estimate") Optional<Estimate> fullEstimate,
        @JsonProperty("incremental-estimate") Optional<Estimate> incrementalEstimate,
        @JsonProperty("violations") Map<String, Long> violations)
{
    public RefreshRecord
    {
        requireNonNull(queryId, "queryId is null");
        requireNonNull(user, "user is null");
        requireNonNull(trigger, "trigger is null");
        requireNonNull(state, "state is null");
        violations = ImmutableMap.copyOf(requireNonNullElse(violations, Map.of()));
    }

    public static RefreshRecord running(String queryId, String user, Trigger trigger, long startMillis)
    {
        OptionalLong none = OptionalLong.empty();
        return new RefreshRecord(
                queryId,
                user,
                trigger,
                State.RUNNING,
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                startMillis,
                none,
                none,
                none,
                Optional.empty(),
                Optional.empty(),
                Map.of());
    }

    public boolean hasSucceeded()
    {
        return state == State.SUCCEEDED;
    }

    public RefreshRecord planned(Technique chosen, Optional<String> code, Optional<String> message, Optional<Estimate> full, Optional<Estimate> incremental)
    {
        return new RefreshRecord(
                queryId,
                user,
                trigger,
                state,
                Optional.of(chosen),
                code,
                message,
                startMillis,
                endMillis,
                rowsInserted,
                rowsDeleted,
                full,
                incremental,
                violations);
    }

    public RefreshRecord succeeded(long inserted, long deleted, Map<String, Long> newViolations)
    {
        return ended(State.SUCCEEDED, reasonCode, reason, OptionalLong.of(inserted), OptionalLong.of(deleted), newViolations);
    }

    public RefreshRecord failed(String code, String message, Map<String, Long> newViolations)
    {
        return ended(State.FAILED, Optional.of(code), Optional.of(message), OptionalLong.empty(), OptionalLong.empty(), newViolations);
    }

    /**
     * For the history of a replaced view. An error can quote the old query's sources, and only the new query says who may see it.
     */
    public RefreshRecord withoutError()
    {
        Optional<String> kept = state == State.FAILED ? Optional.of("The error is not kept, because the view has been replaced since") : reason;
        return new RefreshRecord(
                queryId,
                user,
                trigger,
                state,
                technique,
                reasonCode,
                kept,
                startMillis,
                endMillis,
                rowsInserted,
                rowsDeleted,
                fullEstimate,
                incrementalEstimate,
                violations);
    }

    private RefreshRecord ended(
            State newState,
            Optional<String> code,
            Optional<String> message,
            OptionalLong inserted,
            OptionalLong deleted,
            Map<String, Long> newViolations)
    {
        OptionalLong now = OptionalLong.of(System.currentTimeMillis());
        return new RefreshRecord(
                queryId,
                user,
                trigger,
                newState,
                technique,
                code,
                message,
                startMillis,
                now,
                inserted,
                deleted,
                fullEstimate,
                incrementalEstimate,
                newViolations);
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
     * @param work in rows read, with a written row counting as several
     */
    public record Estimate(@JsonProperty("work") long work, @JsonProperty("ms") long millis) {}
}
