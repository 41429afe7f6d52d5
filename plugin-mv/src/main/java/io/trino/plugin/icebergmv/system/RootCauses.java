package io.trino.plugin.icebergmv.system;

import com.google.common.collect.Iterables;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.schedule.ViewGraph;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.GracePeriod;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;

import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.spi.StandardErrorCode.TRANSACTION_CONFLICT;
import static io.trino.spi.StandardErrorCode.USER_CANCELED;
import static io.trino.spi.StandardErrorCode.VIEW_IS_STALE;
import static java.util.Objects.requireNonNull;

/**
 * Finds the view, at any depth, that must be refreshed or mended first for a stale view to become fresh.
 */
final class RootCauses
{
    // They say nothing against the view
    private static final Set<String> INTERRUPTIONS = Set.of(TRANSACTION_CONFLICT.name(), USER_CANCELED.name());
    private static final Comparator<Cause> BY_WEIGHT = Comparator.<Cause, Boolean>comparing(cause -> cause.failure().isPresent())
            .thenComparing(cause -> cause.freshness().status())
            .thenComparing(Cause::isSuspended);

    private final ConnectorSession session;
    private final ViewSurvey survey;
    private final Lineage lineage;
    private final Map<SchemaTableName, Optional<Cause>> known = new HashMap<>();

    RootCauses(ConnectorSession session, ViewSurvey survey, Lineage lineage)
    {
        this.session = session;
        this.survey = survey;
        this.lineage = lineage;
    }

    /**
     * Empty for a fresh view.
     */
    Optional<Cause> of(ViewEntry entry)
    {
        if (known.containsKey(entry.name())) {
            return requireNonNull(known.get(entry.name()));
        }
        Freshness freshness = survey.freshness(entry);
        // Renames can close a circle of views
        known.put(entry.name(), Optional.empty());
        if (freshness.status() == Freshness.Status.FRESH) {
            return Optional.empty();
        }
        Cause own = new Cause(entry, freshness, lastFailure(entry));
        Optional<Cause> cause = viewsBelow(entry).stream()
                .flatMap(lower -> of(lower).stream())
                .max(BY_WEIGHT.thenComparing(lower -> lower.freshness().staleSince(lower.view()).orElse(Instant.EPOCH), Comparator.reverseOrder()))
                .filter(lower -> BY_WEIGHT.compare(lower, own) >= 0 || hasFailedOnStaleView(own))
                .or(() -> Optional.of(own));
        known.put(entry.name(), cause);
        return cause;
    }

    /**
     * The view's own reason, and the view beneath that holds it back if there is one.
     */
    Optional<String> reason(ViewEntry entry, Freshness freshness)
    {
        Optional<String> holder = of(entry).filter(cause -> !cause.view().name().equals(entry.name())).flatMap(Cause::asHolder);
        return freshness.reason().map(reason -> holder.map(text -> reason + ". " + text).orElse(reason));
    }

    // The views on record were loaded to judge its freshness
    private List<ViewEntry> viewsBelow(ViewEntry entry)
    {
        if (!(entry instanceof MaterializedView view) || view.state().isEmpty()) {
            return lineage.viewsBelow(entry);
        }
        return view.state().orElseThrow().sources().stream()
                .filter(source -> source.kind() == SourceState.Kind.STORED_VIEW || source.kind() == SourceState.Kind.INLINED_VIEW)
                .map(SourceState::tableName)
                .filter(lineage::isVisible)
                .flatMap(name -> Lineage.orElse(Optional.<ViewEntry>empty(), () -> survey.view(name)).stream())
                .collect(toImmutableList());
    }

    // Trino gives the same code for a logical view that no longer runs
    private boolean hasFailedOnStaleView(Cause own)
    {
        return own.failure().equals(Optional.of(VIEW_IS_STALE.name())) && Iterables.any(
                Iterables.filter(viewsBelow(own.view()), MaterializedView.class),
                lower -> new GracePeriod(session, lower, () -> survey.freshness(lower)).failsReads());
    }

    private static Optional<String> lastFailure(ViewEntry entry)
    {
        List<RefreshRecord> refreshes = entry instanceof MaterializedView view ? view.history().refreshes() : List.of();
        return refreshes.reversed().stream()
                .takeWhile(refresh -> !refresh.hasSucceeded())
                .flatMap(refresh -> refresh.reasonCode().stream())
                .filter(code -> !INTERRUPTIONS.contains(code))
                .findFirst();
    }

    /**
     * @param failure the name of the error, if its last refresh failed. The message is not for everyone who can see the view
     */
    record Cause(ViewEntry view, Freshness freshness, Optional<String> failure)
    {
        boolean isSuspended()
        {
            return view instanceof MaterializedView usable && usable.definition().settings().refreshSuspended();
        }

        String describe()
        {
            String reason = freshness.reason().orElse("");
            if (failure.isPresent()) {
                return "Its last refresh failed with %s. %s".formatted(failure.get(), reason);
            }
            if (isSuspended()) {
                return "It is suspended. " + reason;
            }
            return view instanceof MaterializedView && !ViewGraph.isRunByScheduler(view) ? "It has no schedule. " + reason : reason;
        }

        private Optional<String> asHolder()
        {
            return failure.map(code -> "It is held back by %s, whose last refresh failed with %s".formatted(view.name(), code))
                    .or(() -> Optional.of("It is held back by %s, which is suspended".formatted(view.name())).filter(_ -> isSuspended()));
        }
    }
}
