package io.trino.plugin.icebergmv.view;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.collect.ImmutableList;

import java.util.List;
import java.util.Optional;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_DEFAULT;
import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.util.Objects.requireNonNull;

/**
 * The view properties that are this connector's own, as the user wrote them.
 */
public record ViewSettings(
        @JsonProperty("refresh-policy") RefreshPolicy refreshPolicy,
        @JsonProperty("refresh-interval") Optional<String> refreshInterval,
        @JsonProperty("refresh-cron") Optional<String> refreshCron,
        @JsonProperty("target-lag") Optional<String> targetLag,
        @JsonProperty("refresh-suspended") @JsonInclude(NON_DEFAULT) boolean refreshSuspended,
        @JsonProperty("query-rewrite") boolean queryRewrite,
        @JsonProperty("expectations") List<Expectation> expectations)
{
    public ViewSettings
    {
        requireNonNull(refreshPolicy, "refreshPolicy is null");
        expectations = ImmutableList.copyOf(expectations);
    }

    public static ViewSettings withOnlyLag(Optional<String> targetLag)
    {
        return new ViewSettings(RefreshPolicy.AUTO, Optional.empty(), Optional.empty(), targetLag, false, true, List.of());
    }

    /**
     * Whether the view can hold fewer rows than its query gives.
     */
    public boolean dropsRows()
    {
        return !droppingConditions().isEmpty();
    }

    /**
     * What a row must meet to be in the view.
     */
    public List<String> droppingConditions()
    {
        return expectations.stream()
                .filter(expectation -> expectation.action() == Expectation.Action.DROP_ROW)
                .map(Expectation::condition)
                .collect(toImmutableList());
    }

    @JsonIgnore
    public boolean isScheduled()
    {
        return refreshInterval.isPresent() || refreshCron.isPresent() || targetLag.isPresent();
    }
}
