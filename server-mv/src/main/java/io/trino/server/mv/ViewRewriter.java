package io.trino.server.mv;

import com.google.common.base.Ticker;
import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.airlift.units.Duration;
import io.trino.connector.CatalogHandle;
import io.trino.metadata.CatalogManager;
import io.trino.plugin.icebergmv.common.protocol.Protocol;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.catalog.Candidate;
import io.trino.server.mv.catalog.SqlPlanner;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.catalog.ViewForms;
import io.trino.server.mv.choice.Search;
import io.trino.server.mv.choice.Shortlist;
import io.trino.server.mv.choice.Verdicts;
import io.trino.server.mv.expression.Deadline;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.report.RewriteLog;
import io.trino.server.mv.shape.BaseScan;
import io.trino.spi.TrinoException;
import io.trino.sql.PlannerContext;
import io.trino.sql.planner.optimizations.PlanOptimizer;
import io.trino.sql.planner.plan.PlanNode;
import io.trino.sql.planner.plan.TableScanNode;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.TIME_LIMIT;

/**
 * Answers parts of a query from materialized views. It runs before all of Trino's optimizers: by then the user's
 * rights are checked, and views, row filters and masks are part of the plan, so a sound match cannot get around them.
 */
public final class ViewRewriter
{
    private final PlannerContext plannerContext;
    private final CatalogManager catalogManager;
    private final SqlPlanner planner;
    private final ViewForms forms;
    private final RewriteLog log;
    private final Ticker ticker;
    private final Duration timeLimit;
    private final AtomicBoolean mismatchLogged = new AtomicBoolean();

    @Inject
    public ViewRewriter(PlannerContext plannerContext, CatalogManager catalogManager, SqlPlanner planner, ViewForms forms, RewriteLog log, @ForRewrite Ticker ticker, ExtensionConfig config)
    {
        this.plannerContext = plannerContext;
        this.catalogManager = catalogManager;
        this.planner = planner;
        this.forms = forms;
        this.log = log;
        this.ticker = ticker;
        this.timeLimit = config.getTimeLimit();
    }

    /**
     * Whatever goes wrong, the query still runs on its base tables.
     */
    PlanNode rewrite(PlanNode plan, PlanOptimizer.Context context, TrialPlanning trial)
    {
        Planning planning = new Planning(plannerContext, context.session(), context.symbolAllocator(), context.idAllocator(), new Deadline(ticker, timeLimit));
        Verdicts verdicts = new Verdicts();
        PlanNode result = plan;
        try {
            Optional<PlanNode> rewritten = search(planning, plan, verdicts);
            rewritten.ifPresent(candidate -> trial.check(candidate, context));
            result = rewritten.orElse(plan);
        }
        catch (Rejection e) {
            verdicts.abandon(e);
        }
        catch (Deadline.ExpiredException _) {
            verdicts.abandon(TIME_LIMIT.because("Looking for views took longer than mv.rewrite.time-limit, which is " + timeLimit));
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
        return result;
    }

    private Optional<PlanNode> search(Planning planning, PlanNode plan, Verdicts verdicts)
    {
        if (Statements.mustReadItsTables(plan)) {
            return Optional.empty();
        }
        ViewCatalogs catalogs = new ViewCatalogs(planning.metadata(), planning.session());
        Shortlist shortlist = new Shortlist(planning, catalogs, forms, verdicts);
        List<Candidate> candidates = shortlist.addScans(BaseScan.findAll(planning, plan, this::isReplaceable));
        if (candidates.isEmpty() || Statements.isShowStats()) {
            return Optional.empty();
        }
        candidates.forEach(verdicts::consider);
        Statements.checkRepeatable(plan);

        return shortlist.addViews(candidates) ? new Search(planning, planner, catalogs, shortlist, verdicts).rewrite(plan) : Optional.empty();
    }

    private boolean isReplaceable(TableScanNode scan)
    {
        CatalogHandle handle = scan.getTable().catalogHandle();
        return !scan.isUpdateTarget() && !handle.getType().isInternal() && ViewCatalogs.holdsViews(catalogManager, handle.getCatalogName());
    }
}
