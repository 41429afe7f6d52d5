package io.trino.server.mv.choice;

import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.catalog.Candidate;
import io.trino.server.mv.expression.Deadline.ExpiredException;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

import static io.airlift.units.Duration.succinctDuration;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.ERROR;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.NOT_CHEAPEST;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * What became of each candidate view of one query.
 */
public final class Verdicts
{
    private static final Logger log = Logger.get(Verdicts.class);

    private final Map<CatalogSchemaTableName, ViewRecord> records = new LinkedHashMap<>();

    /**
     * @param staleness present if the view was used although it is behind
     */
    public record Verdict(CatalogSchemaTableName view, String viewId, boolean used, String code, String reason, Optional<Duration> staleness) {}

    /**
     * How far a view got. It is tried against each part of a query, and what stopped it where it got furthest is the cause.
     */
    private enum Stage
    {
        UNDECIDED,
        MISMATCHED,
        PASSED_OVER,
        REFUSED,
    }

    /**
     * The message could hold a literal of the query, or tell of a table that the user may not see, so only the log has it.
     */
    public static Rejection fault(Throwable cause)
    {
        log.warn(cause, "A materialized view was passed over because of an error");
        return ERROR.because("Considering the view failed with %s. The coordinator's log has the details".formatted(
                cause instanceof TrinoException failure ? failure.getErrorCode().getName() : cause.getClass().getSimpleName()));
    }

    /**
     * For a step that concerns one view, whose failure costs no other view its chance.
     */
    static Rejection rejectionFor(RuntimeException failure)
    {
        return switch (failure) {
            case ExpiredException expired -> throw expired;
            case Rejection rejection -> rejection;
            default -> fault(failure);
        };
    }

    public void consider(Candidate view)
    {
        // A view over another is looked at again once the plan reads that one, and its missing table may be there by then
        ViewRecord earlier = records.get(view.name());
        if (earlier == null || earlier.view.rejection().isPresent()) {
            records.put(view.name(), new ViewRecord(view));
        }
        view.rejection().ifPresent(rejection -> reject(view, rejection));
    }

    /**
     * The view lacks something that the query needs.
     */
    void mismatch(Candidate view, Rejection rejection)
    {
        recordOf(view).stop(Stage.MISMATCHED, rejection);
    }

    /**
     * Nothing is known against the view, but others came first.
     */
    void passOver(Candidate view, Rejection rejection)
    {
        recordOf(view).stop(Stage.PASSED_OVER, rejection);
    }

    /**
     * The view cannot be used, however well it matches.
     */
    void reject(Candidate view, Rejection rejection)
    {
        recordOf(view).stop(Stage.REFUSED, rejection);
    }

    <T> Optional<T> attempt(Candidate view, Supplier<T> step)
    {
        try {
            return Optional.of(step.get());
        }
        catch (RuntimeException e) {
            reject(view, rejectionFor(e));
            return Optional.empty();
        }
    }

    void use(Candidate view, String code, String reason)
    {
        recordOf(view).uses.add(new Verdict(view.name(), view.id(), true, code, reason, Optional.empty()));
    }

    void useStale(Candidate view, Duration staleness)
    {
        String reason = "The view is behind by %s, which query_rewrite_max_staleness accepts".formatted(succinctDuration(staleness.toMillis(), MILLISECONDS));
        recordOf(view).uses.add(new Verdict(view.name(), view.id(), true, "STALENESS_ACCEPTED", reason, Optional.of(staleness)));
    }

    /**
     * One of the view's scans has been replaced in its turn.
     */
    void withdrawUse(Candidate view)
    {
        ViewRecord record = recordOf(view);
        record.uses.removeLast();
        record.set(Stage.PASSED_OVER, NOT_CHEAPEST.because("The view matches, but one that is defined over it holds more of the query"));
    }

    /**
     * The query runs as it was written. So no view has lost to another, and only what was found against a view still holds.
     */
    public void abandon(Rejection rejection)
    {
        for (ViewRecord record : records.values()) {
            if (!record.uses.isEmpty() || record.stage == Stage.UNDECIDED || record.stage == Stage.PASSED_OVER) {
                record.uses.clear();
                record.set(Stage.REFUSED, rejection);
            }
        }
    }

    public List<Verdict> list()
    {
        return records.values().stream().map(ViewRecord::verdict).toList();
    }

    private ViewRecord recordOf(Candidate view)
    {
        return requireNonNull(records.get(view.name()));
    }

    private static final class ViewRecord
    {
        private final Candidate view;
        private final List<Verdict> uses = new ArrayList<>();
        private Stage stage = Stage.UNDECIDED;
        private Rejection rejection = Rejection.differentShape();

        ViewRecord(Candidate view)
        {
            this.view = view;
        }

        void stop(Stage reached, Rejection cause)
        {
            if (reached.compareTo(stage) >= 0) {
                set(reached, reached == stage ? Rejection.furthest(rejection, cause) : cause);
            }
        }

        void set(Stage reached, Rejection cause)
        {
            stage = reached;
            rejection = cause;
        }

        // Of several uses, one that took stale rows is the one to know of
        Verdict verdict()
        {
            if (uses.isEmpty()) {
                return new Verdict(view.name(), view.id(), false, rejection.code().name(), rejection.reason(), Optional.empty());
            }
            return uses.stream().filter(use -> use.staleness().isPresent()).findFirst().orElse(uses.getLast());
        }
    }
}
