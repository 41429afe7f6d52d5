package io.trino.server.mv;

import com.google.common.base.Ticker;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.airlift.units.Duration;
import io.trino.plugin.icebergmv.common.protocol.Protocol;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.advisor.OwnQueries;
import io.trino.server.mv.catalog.Candidate;
import io.trino.server.mv.catalog.KnownCatalogs;
import io.trino.server.mv.catalog.PlannedViews;
import io.trino.server.mv.catalog.SqlPlanner;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.catalog.ViewPreparer;
import io.trino.server.mv.choice.MatchListener;
import io.trino.server.mv.choice.Search;
import io.trino.server.mv.choice.Shortlist;
import io.trino.server.mv.choice.Verdicts;
import io.trino.server.mv.expression.Deadline;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.report.RewriteLog;
import io.trino.server.mv.report.SavingsMeter;
import io.trino.server.mv.safety.OptimizerSequence;
import io.trino.server.mv.safety.TimeBudget;
import io.trino.server.mv.safety.TrialPlanning;
import io.trino.server.mv.shape.BaseScan;
import io.trino.server.mv.workload.Watcher;
import io.trino.spi.TrinoException;
import io.trino.sql.PlannerContext;
import io.trino.sql.planner.optimizations.BeginTableWrite;
import io.trino.sql.planner.optimizations.PlanOptimizer;
import io.trino.sql.planner.plan.PlanNode;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.TIME_LIMIT;
import static java.util.Objects.requireNonNull;

/**
 * Answers parts of a query from materialized views. It runs before all of Trino's optimizers: by then the user's
 * rights are checked, and views, row filters and masks are part of the plan, so a sound match cannot get around them.
 */
public final class ViewRewriter
{
    private final PlannerContext plannerContext;
    private final KnownCatalogs knownCatalogs;
    private final SqlPlanner planner;
    private final PlannedViews plannedViews;
    private final ViewPreparer preparer;
    private final MatchListener listener;
    private final RewriteLog log;
    private final SavingsMeter savings;
    private final Watcher watcher;
    private final Ticker ticker;
    private final Duration timeLimit;
    private final AtomicBoolean mismatchLogged = new AtomicBoolean();

    @Inject
    public ViewRewriter(
            PlannerContext plannerContext,
            KnownCatalogs knownCatalogs,
            SqlPlanner planner,
            PlannedViews plannedViews,
            ViewPreparer preparer,
            MatchListener listener,
            RewriteLog log,
            SavingsMeter savings,
            Watcher watcher,
            @ForRewrite Ticker ticker,
            ExtensionConfig config)
    {
        this.plannerContext = plannerContext;
        this.knownCatalogs = knownCatalogs;
        this.planner = planner;
        this.plannedViews = plannedViews;
        this.preparer = preparer;
        this.listener = listener;
        this.log = log;
        this.savings = savings;
        this.watcher = watcher;
        this.ticker = ticker;
        this.timeLimit = config.getTimeLimit();
    }

    /**
     * Puts the rewrite in front of Trino's optimizers. Most of those become one step with it, so that it can start them again on the original plan.
     */
    public List<PlanOptimizer> addTo(List<PlanOptimizer> optimizers)
    {
        // This one begins the write of an INSERT, which must not happen twice
        int firstWithEffect = Iterables.indexOf(optimizers, BeginTableWrite.class::isInstance);
        OptimizerSequence repeatable = new OptimizerSequence(plannerContext.getTracer(), optimizers.subList(0, firstWithEffect));
        TrialPlanning trial = new TrialPlanning(plannerContext, repeatable);
        return ImmutableList.<PlanOptimizer>builder()
                .add((plan, context) -> rewrite(plan, context, trial).orElseGet(() -> repeatable.optimize(plan, context)))
                .addAll(optimizers.subList(firstWithEffect, optimizers.size()))
                .build();
    }

    /**
     * The optimized plan, if it uses a view. Whatever goes wrong, the query still runs on its base tables.
     */
    private Optional<PlanNode> rewrite(PlanNode plan, PlanOptimizer.Context context, TrialPlanning trial)
    {
        TimeBudget budget = TimeBudget.start(ticker, context.session(), timeLimit);
        Planning planning = new Planning(plannerContext, context.session(), context.symbolAllocator(), context.idAllocator(), budget.forSearch());
        Verdicts verdicts = new Verdicts();
        Optional<PlanNode> result = Optional.empty();
        try {
            result = search(planning, plan, verdicts).map(rewritten -> trial.optimize(rewritten, context, budget));
        }
        catch (Rejection e) {
            verdicts.abandon(e);
        }
        catch (Deadline.ExpiredException e) {
            verdicts.abandon(TIME_LIMIT.because(requireNonNull(e.getMessage())));
        }
        catch (TrinoException e) {
            if (!Protocol.isMismatch(e)) {
                verdicts.abandon(Verdicts.fault(e));
            }
            else if (mismatchLogged.compareAndSet(false, true)) {
                Logger.get(ViewRewriter.class).error("No query is answered from a materialized view. %s", Protocol.MISMATCH);
            }
        }
        catch (RuntimeException | StackOverflowError | LinkageError e) {
            verdicts.abandon(Verdicts.fault(e));
        }
        List<Verdicts.Verdict> outcome = verdicts.list();
        if (!outcome.isEmpty()) {
            log.record(context.session(), outcome, !Statements.isOnlyExplained());
        }
        savings.watch(context.session().getQueryId(), plan, outcome);
        return result;
    }

    private Optional<PlanNode> search(Planning planning, PlanNode plan, Verdicts verdicts)
    {
        if (Statements.mustReadItsTables(plan) || OwnQueries.ran(planning.session())) {
            return Optional.empty();
        }
        watcher.planned(planning.session(), plan);
        ViewCatalogs catalogs = new ViewCatalogs(planning.metadata(), planning.session());
        Shortlist shortlist = new Shortlist(planning, catalogs, knownCatalogs, plannedViews, preparer, ticker, verdicts);
        List<Candidate> candidates = shortlist.addScans(BaseScan.nodesIn(plan));
        if (candidates.isEmpty() || Statements.isShowStats()) {
            return Optional.empty();
        }
        candidates.forEach(verdicts::consider);
        Statements.checkRepeatable(plan);

        if (!shortlist.addViews(candidates)) {
            return Optional.empty();
        }
        return new Search(planning, planner, catalogs, shortlist, verdicts, listener, Statements.writes(plan)).rewrite(plan);
    }
}
