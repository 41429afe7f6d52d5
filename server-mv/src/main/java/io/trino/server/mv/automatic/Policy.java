package io.trino.server.mv.automatic;

import com.google.common.collect.ImmutableList;
import io.trino.server.mv.automatic.Situation.Lease;
import io.trino.server.mv.automatic.Situation.Proposal;
import io.trino.server.mv.automatic.Situation.View;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

import static io.trino.server.mv.automatic.Act.Cause.COSTS_MORE_THAN_IT_SAVES;
import static io.trino.server.mv.automatic.Act.Cause.DISPLACED;
import static io.trino.server.mv.automatic.Act.Cause.MERGED;
import static io.trino.server.mv.automatic.Act.Cause.NOT_BUILT;
import static io.trino.server.mv.automatic.Act.Cause.OVER_BUDGET;
import static io.trino.server.mv.automatic.Act.Cause.TOO_LARGE;
import static io.trino.server.mv.automatic.Act.Cause.UNUSED;
import static io.trino.server.mv.automatic.Situation.Stage.BUILT;
import static io.trino.server.mv.automatic.Situation.Stage.EMPTY;
import static io.trino.server.mv.automatic.Situation.Stage.SCHEDULED;
import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingDouble;

/**
 * Decides which automatic views to make, keep and drop. It reads nothing but its arguments.
 */
final class Policy
{
    // Estimates are rough, so a view gives way only to one that is worth this many times as much
    private static final int MARGIN = 2;

    private final Limits limits;
    private final Situation situation;
    private final List<View> views;
    private final List<Act> acts = new ArrayList<>();

    private Policy(Limits limits, Situation situation)
    {
        this.limits = limits;
        this.situation = situation;
        this.views = new ArrayList<>(situation.views());
        views.sort(comparing(View::isNamed).thenComparingDouble(view -> perByte(worth(view), view.bytes())).thenComparing(View::key).reversed());
    }

    /**
     * The acts in the order to carry them out. At most the last creates a view.
     */
    static List<Act> decide(Limits limits, Situation situation)
    {
        Policy policy = new Policy(limits, situation);
        policy.reviewLeases();
        policy.enforceBudget();
        policy.dropSuperseded();
        policy.create();
        return ImmutableList.copyOf(policy.acts);
    }

    private void reviewLeases()
    {
        // Views cannot be used while the coordinator is down
        boolean hasWatched = hasPassed(situation.memory().watchedSince(), limits.trial());
        for (View view : List.copyOf(views)) {
            Instant renewed = view.lease().renewed();
            boolean isUsed = view.lastUsed().filter(renewed::isBefore).isPresent();
            if (view.stage() == EMPTY && !situation.isBuilding() && hasPassed(renewed, limits.trial())) {
                drop(view, NOT_BUILT);
            }
            else if (view.stage() == SCHEDULED && (view.isNamed() || (isUsed && view.worth() >= 0))) {
                renewIfDue(view);
            }
            else if (view.stage() == SCHEDULED && hasWatched && hasPassed(renewed, limits.retention())) {
                drop(view, isUsed ? COSTS_MORE_THAN_IT_SAVES : UNUSED);
            }
        }
    }

    private void renewIfDue(View view)
    {
        // A cluster that hardly uses the view may have got in first
        boolean isUnderrated = view.worth() > MARGIN * Math.max(0, view.lease().worth());
        if (hasPassed(view.lease().renewed(), isUnderrated ? limits.hour() : limits.trial())) {
            acts.add(new Act.Renew(view, new Lease(situation.now(), Math.max(0, view.worth()))));
        }
    }

    // A new view gets only the room that the others leave, however good it promised to be
    private void enforceBudget()
    {
        long room = limits.budget();
        for (View view : views.stream().sorted(comparing((View kept) -> kept.stage() != SCHEDULED)).toList()) {
            if (view.bytes() > room) {
                drop(view, view.stage() == SCHEDULED ? OVER_BUDGET : TOO_LARGE);
                continue;
            }
            room -= view.bytes();
            if (view.stage() == BUILT) {
                acts.add(new Act.Schedule(view));
            }
        }
    }

    private void dropSuperseded()
    {
        for (Proposal proposal : situation.proposals()) {
            if (find(proposal.key()).filter(view -> view.stage() != EMPTY).isPresent()) {
                supersededBy(proposal).forEach(view -> drop(view, MERGED));
            }
        }
    }

    private void create()
    {
        // Another cluster's build may take the same room, and answer the same queries
        if (situation.isBuilding() || views.stream().anyMatch(view -> view.stage() == EMPTY && !hasPassed(view.lease().renewed(), limits.hour()))) {
            return;
        }
        List<Proposal> proposals = situation.proposals().stream()
                .filter(this::isWanted)
                .sorted(comparingDouble((Proposal proposal) -> -perByte(proposal.worth(), bytes(proposal))).thenComparing(Proposal::key))
                .toList();
        for (Proposal proposal : proposals) {
            // A merged view saves the build of one for the new queries alone, and then the build that merges that
            Optional<Proposal> merged = proposals.stream().filter(other -> other.supersedes().contains(proposal.key())).findFirst();
            if (merged.filter(this::tryCreate).isPresent() || tryCreate(proposal)) {
                return;
            }
        }
    }

    private boolean isWanted(Proposal proposal)
    {
        // Advice is a step behind a view that has just been built or dropped
        boolean isCovered = situation.views().stream().anyMatch(view -> view.key().equals(proposal.key()))
                || situation.proposals().stream().anyMatch(other -> other.supersedes().contains(proposal.key()) && find(other.key()).isPresent());
        return !isCovered && situation.memory().allows(proposal.key(), situation.now()) && (proposal.worth() > 0 || supersededBy(proposal).size() > 1);
    }

    private boolean tryCreate(Proposal proposal)
    {
        List<View> superseded = supersededBy(proposal);
        // The views that it replaces stay until it is built, so they too must fit the budget
        long lacking = bytes(views) + bytes(proposal) - Math.min(limits.budget(), limits.fill() + bytes(superseded));
        List<View> displaced = new ArrayList<>();
        for (View view : views.reversed()) {
            boolean mayGo = view.stage() == SCHEDULED && !view.isNamed() && !superseded.contains(view) && hasPassed(view.created(), limits.trial());
            if (mayGo && bytes(displaced) < lacking) {
                displaced.add(view);
            }
        }
        if (bytes(displaced) < lacking || (!displaced.isEmpty() && proposal.worth() <= MARGIN * worth(displaced))) {
            return false;
        }
        displaced.forEach(view -> drop(view, DISPLACED));
        acts.add(new Act.Create(proposal, new Lease(situation.now(), proposal.worth() + worth(superseded)), limits.budget() - bytes(views)));
        return true;
    }

    private List<View> supersededBy(Proposal proposal)
    {
        return views.stream().filter(view -> proposal.supersedes().contains(view.key()) && view.stage() != EMPTY && !view.isNamed()).toList();
    }

    private void drop(View view, Act.Cause cause)
    {
        views.remove(view);
        acts.removeIf(act -> (act instanceof Act.Renew renew && renew.view().equals(view)) || act.equals(new Act.Schedule(view)));
        acts.add(new Act.Drop(view, cause));
    }

    private Optional<View> find(String key)
    {
        return views.stream().filter(view -> view.key().equals(key)).findFirst();
    }

    // The lease may be another cluster's word, and fades as it runs out
    private long worth(View view)
    {
        double spent = (double) Duration.between(view.lease().renewed(), situation.now()).toMillis() / limits.retention().toMillis();
        return Math.max(view.worth(), (long) (view.lease().worth() * Math.clamp(1 - spent, 0, 1)));
    }

    private long worth(List<View> some)
    {
        return some.stream().mapToLong(this::worth).sum();
    }

    private long bytes(Proposal proposal)
    {
        return Math.max(proposal.bytes(), situation.memory().knownBytes(proposal.key()));
    }

    private boolean hasPassed(Instant start, Duration duration)
    {
        return !situation.now().isBefore(start.plus(duration));
    }

    private static long bytes(List<View> some)
    {
        return some.stream().mapToLong(View::bytes).sum();
    }

    private static double perByte(long worth, long bytes)
    {
        return (double) worth / Math.max(1, bytes);
    }
}
