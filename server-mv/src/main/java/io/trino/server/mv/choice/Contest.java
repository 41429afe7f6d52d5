package io.trino.server.mv.choice;

import com.google.common.collect.Comparators;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.catalog.Candidate;
import io.trino.server.mv.catalog.ValueStores;
import io.trino.server.mv.catalog.ViewRows;
import io.trino.server.mv.expression.Planning;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.NOT_CHEAPEST;
import static io.trino.server.mv.choice.Option.SIMPLEST_FIRST;
import static java.util.Comparator.comparingLong;

/**
 * Finds the match that saves the most in one state of a plan.
 */
final class Contest
{
    private static final Comparator<Choice> BEST_FIRST = comparingLong((Choice choice) -> -choice.saving()).thenComparing(Choice::option, SIMPLEST_FIRST);

    private final Planning planning;
    private final Costs costs;
    private final Verdicts verdicts;
    private final Function<Option, Optional<Choice>> evaluation;
    private final List<Candidate> contenders = new ArrayList<>();
    private Optional<Choice> winner = Optional.empty();

    record Choice(Option option, ViewRows rows, ValueStores.Opened values, long saving) {}

    /**
     * @param evaluation loads the view, and is empty if that cannot be used
     */
    Contest(Planning planning, Costs costs, Verdicts verdicts, Function<Option, Optional<Choice>> evaluation)
    {
        this.planning = planning;
        this.costs = costs;
        this.verdicts = verdicts;
        this.evaluation = evaluation;
    }

    List<Option> match(Prospect view, List<Site> sites)
    {
        List<Option> options = new ArrayList<>();
        Rejection rejection = Rejection.differentShape();
        for (Site site : sites) {
            Site.Outcome outcome = site.match(view);
            options.addAll(outcome.options());
            rejection = Rejection.furthest(rejection, outcome.rejection());
        }
        if (options.isEmpty()) {
            verdicts.mismatch(view.candidate(), rejection);
        }
        return options;
    }

    // Loading a view costs a call to the catalog, so only those that could still win are loaded
    void weigh(List<Option> options)
    {
        List<Option> ranked = options.stream()
                .sorted(comparingLong((Option option) -> -costs.bestSaving(option.view(), option.match())).thenComparing(SIMPLEST_FIRST))
                .toList();
        for (Option option : ranked) {
            planning.deadline().check();
            if (!couldBeWonWith(costs.bestSaving(option.view(), option.match()))) {
                contenders.add(option.view());
                continue;
            }
            evaluation.apply(option).ifPresent(choice -> {
                contenders.add(option.view());
                winner = Optional.of(winner.map(other -> Comparators.min(other, choice, BEST_FIRST)).orElse(choice));
            });
        }
    }

    boolean couldBeWonWith(long saving)
    {
        return winner.isEmpty() || winner.get().saving() < saving;
    }

    Optional<Choice> winner()
    {
        return winner;
    }

    Optional<Choice> finish()
    {
        Rejection outranked = NOT_CHEAPEST.because("The view matches, but another answers that part of the query at no greater cost");
        contenders.forEach(view -> verdicts.passOver(view, outranked));
        return winner;
    }
}
