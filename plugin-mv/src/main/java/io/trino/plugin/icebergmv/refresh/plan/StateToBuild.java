package io.trino.plugin.icebergmv.refresh.plan;

import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.incremental.Forecast;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.StateChoice;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.maintain.Backlog;
import io.trino.plugin.icebergmv.maintain.CostModel;
import io.trino.plugin.icebergmv.maintain.InspectedView;
import io.trino.plugin.icebergmv.maintain.OutputColumns;
import io.trino.plugin.icebergmv.maintain.TableFacts;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.RefreshRecord.Estimate;
import io.trino.plugin.icebergmv.view.RefreshState;

import java.util.Optional;
import java.util.function.Function;

import static io.trino.plugin.icebergmv.common.reason.ReasonCode.FULL_IS_CHEAPER;
import static io.trino.plugin.icebergmv.maintain.RefreshSessionProperties.isOperatorStateEnabled;

/**
 * Chooses the state that a full refresh stores for the incremental ones after it.
 */
record StateToBuild(InspectedView inspected, FailedRefreshes failures, CostModel.Work fullWork)
{
    // Below this, neither building a store nor lacking one costs much
    private static final long LARGE_WORK = 1_000_000;
    // A view whose sources change by more than this share is recomputed in any case
    private static final int LARGE_CHANGE_DIVISOR = 20;
    // An incremental refresh that takes this share of a full one has room to gain
    private static final int SLOW_INCREMENT_DIVISOR = 4;

    NewState whatPays()
    {
        return NewState.of(rules(true));
    }

    /**
     * Where {@code AUTO} recomputes in place of applying this backlog.
     */
    NewState inPlaceOf(Backlog.Rows backlog)
    {
        if (NewState.hasGivenUpStores(backlog.state())) {
            return givingUpStores();
        }
        return NewState.of(rules(!isLarge() || isSmall(backlog)));
    }

    /**
     * The same where the present rules could apply it, at a higher cost. If their stores leave even a small change so dear, they only slow each full refresh.
     */
    NewState cheaperThan(Maintenance present, Backlog.Rows backlog)
    {
        if (!present.hasOperatorStores() || !isLarge()) {
            return inPlaceOf(backlog);
        }
        // Dropping them for one large change would only make the next small one build them again
        return isSmall(backlog) ? givingUpStores() : NewState.of(rules(!wasFullCheaperLastTime()));
    }

    /**
     * Rules with state that the view lacks, if its incremental refreshes are slow enough to make up for a full one.
     */
    Optional<Maintenance> betterThan(Maintenance present, Backlog.Rows backlog, Estimate incremental, Estimate full)
    {
        if (full.work() < LARGE_WORK || incremental.millis() < full.millis() / SLOW_INCREMENT_DIVISOR) {
            return Optional.empty();
        }
        return inPlaceOf(backlog).rules()
                .filter(rules -> !present.keptState().containsAll(StateChoice.servingRefresh(rules.keptState())))
                .filter(rules -> !rules.signatures().equals(present.signatures()));
    }

    /**
     * For a view that was stored with no optional state, as by an earlier release: rules whose state spares it from recomputing its query.
     */
    Optional<Maintenance> firstState(Backlog.Rows backlog)
    {
        RefreshState.Contents stored = backlog.state().contents();
        if (!stored.keptState().isEmpty()) {
            return Optional.empty();
        }
        // Rules with stores have passed the forecast already
        return rules(true).filter(rules -> !rules.signatures().equals(stored.signatures())
                && (rules.hasOperatorStores() || Forecast.of(rules, TableFacts.of(inspected)).whyRecomputed().isEmpty()));
    }

    private NewState givingUpStores()
    {
        return new NewState(rules(present -> with(present, servingRewrite(StateChoice.NO_FURTHER_STORES))), true);
    }

    private StateChoice servingRewrite(StateChoice choice)
    {
        return inspected.view().definition().settings().queryRewrite() && !failures.areAgainstStores() ? choice.servingRewrite() : choice;
    }

    private boolean isLarge()
    {
        return fullWork.read() >= LARGE_WORK;
    }

    private boolean isSmall(Backlog.Rows backlog)
    {
        long changedRows = backlog.changes().values().stream().mapToLong(source -> source.change().rows()).sum();
        return changedRows <= fullWork.read() / LARGE_CHANGE_DIVISOR;
    }

    private boolean wasFullCheaperLastTime()
    {
        return inspected.view().history().refreshes().reversed().stream()
                .filter(past -> past.hasSucceeded() && !past.technique().equals(Optional.of(Technique.NO_OP)))
                .findFirst()
                .flatMap(RefreshRecord::reasonCode)
                .equals(Optional.of(FULL_IS_CHEAPER.name()));
    }

    private Optional<Maintenance> rules(boolean storesCanPay)
    {
        return rules(present -> {
            TableFacts facts = TableFacts.of(inspected);
            return with(present, servingRewrite(StateChoice.whatPays(facts, present.keptState())))
                    .filter(rules -> !rules.hasOperatorStores()
                            || (storesCanPay && !failures.areAgainstStores() && Forecast.of(rules, facts).whyRecomputed().isEmpty()))
                    .or(() -> with(present, servingRewrite(StateChoice.NO_FURTHER_STORES)));
        });
    }

    /**
     * @param extend chooses, for a view that may have more than basic state
     */
    private Optional<Maintenance> rules(Function<Maintenance, Optional<Maintenance>> extend)
    {
        RefreshPolicy policy = inspected.view().definition().settings().refreshPolicy();
        if (!(inspected.query().maintenance() instanceof Outcome.Possible(Maintenance present))
                || (policy == RefreshPolicy.FULL && !inspected.catalog().moment().needsTokens())
                || !OutputColumns.areDeclared(inspected)) {
            return Optional.empty();
        }
        if (!isOperatorStateEnabled(inspected.session())) {
            return with(present, StateChoice.BASIC);
        }
        // A LIMIT over plain rows has only optional state, whose runners-up the query itself never computes
        if (failures.areAgainstStores() && policy != RefreshPolicy.INCREMENTAL_STRICT && with(present, StateChoice.BASIC).isEmpty()) {
            return Optional.empty();
        }
        return extend.apply(present);
    }

    private static Optional<Maintenance> with(Maintenance present, StateChoice choice)
    {
        return present.with(choice) instanceof Outcome.Possible(Maintenance rules) ? Optional.of(rules) : Optional.empty();
    }
}
