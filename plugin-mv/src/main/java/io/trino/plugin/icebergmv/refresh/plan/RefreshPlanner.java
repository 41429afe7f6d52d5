package io.trino.plugin.icebergmv.refresh.plan;

import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.changes.LiveFile;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.common.reason.ReasonCode;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.Program;
import io.trino.plugin.icebergmv.incremental.Store;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.incremental.WriteColumns;
import io.trino.plugin.icebergmv.maintain.Backlog;
import io.trino.plugin.icebergmv.maintain.CostModel;
import io.trino.plugin.icebergmv.maintain.Expectations;
import io.trino.plugin.icebergmv.maintain.Increment;
import io.trino.plugin.icebergmv.maintain.Increments;
import io.trino.plugin.icebergmv.maintain.InspectedQuery;
import io.trino.plugin.icebergmv.maintain.InspectedView;
import io.trino.plugin.icebergmv.maintain.OutputColumns;
import io.trino.plugin.icebergmv.maintain.Purpose;
import io.trino.plugin.icebergmv.maintain.Recomputation;
import io.trino.plugin.icebergmv.maintain.StoredRows;
import io.trino.plugin.icebergmv.refresh.plan.RefreshPlan.FilePatch;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.plugin.icebergmv.view.FileFields;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshHistory;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.RefreshRecord.Estimate;
import io.trino.plugin.icebergmv.view.RefreshRecord.Estimates;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.plugin.icebergmv.view.TableLayout;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.TableMetadata;

import java.util.List;
import java.util.Map;
import java.util.Optional;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.trino.plugin.iceberg.IcebergSessionProperties.isIncrementalRefreshEnabled;
import static io.trino.plugin.iceberg.PartitionFields.toPartitionFields;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.FULL_IS_CHEAPER;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.INCREMENTAL_DISABLED;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.POLICY_FULL;
import static io.trino.plugin.icebergmv.trino.Phases.Phase.PRINT;

/**
 * Chooses between doing nothing, applying the backlog and recomputing, for one refresh.
 */
public final class RefreshPlanner
{
    private final InspectedView inspected;
    private final ConnectorSession session;
    private final PinnedScans scans;
    private final Increments increments;
    private final MaterializedView view;
    private final RefreshRecord started;
    private final TypeManager typeManager;
    private final InspectedQuery query;
    private final CostModel.Work fullWork;
    private final RefreshHistory history;
    private final Estimate fullEstimate;

    public RefreshPlanner(InspectedView inspected, RefreshRecord started, PinnedScans scans, Increments increments, TypeManager typeManager)
    {
        this.increments = increments;
        this.inspected = inspected;
        this.session = inspected.session();
        this.scans = scans;
        this.view = inspected.view();
        this.started = started;
        this.typeManager = typeManager;
        this.query = inspected.query();
        this.fullWork = CostModel.fullWork(inspected);
        this.history = view.history();
        this.fullEstimate = CostModel.fullEstimate(fullWork, history);
    }

    public RefreshPlan plan(Optional<RefreshPolicy> sessionPolicy, FailedRefreshes failures)
    {
        RefreshPolicy policy = sessionPolicy.orElse(view.definition().settings().refreshPolicy());
        if (policy == RefreshPolicy.FULL && sessionPolicy.isPresent() && view.state().isPresent()) {
            return recompute(policy, POLICY_FULL.because("The session's refresh_policy is FULL"), Optional.empty());
        }
        Optional<Reason> failure = failures.againstIncremental();
        if (failure.isPresent() && FailedRefreshes.allowsEitherWay(policy) && view.intactState().isPresent()) {
            return recompute(policy, failure.get(), Optional.empty());
        }
        return switch (Backlog.of(inspected)) {
            // A new filter can read further columns, which is not the cause to give
            case Backlog.Break _ when query.isRestricted() && view.intactState().filter(state -> !state.context().restricted()).isPresent() ->
                    recompute(policy, query.whyNotIncremental().orElseThrow(), Optional.empty());
            case Backlog.Break(Reason reason) -> recompute(policy, reason, Optional.empty());
            case Backlog.Rows backlog when isUpToDate(backlog) -> keep(backlog.state());
            case Backlog.Rows _ when policy == RefreshPolicy.FULL ->
                    recompute(policy, POLICY_FULL.because("The view's refresh_policy is FULL"), Optional.empty());
            case Backlog.Rows _ when !isIncrementalRefreshEnabled(session) ->
                    recompute(policy, INCREMENTAL_DISABLED.because("Incremental refresh is turned off"), Optional.empty());
            case Backlog.Rows backlog -> switch (increments.of(inspected, backlog, Purpose.REFRESH)) {
                case Outcome.Blocked(Reason reason) -> recompute(policy, reason, Optional.empty());
                case Outcome.Possible(Increment increment) -> cheapest(failures.isFullTooLarge() ? RefreshPolicy.INCREMENTAL : policy, backlog, increment);
            };
        };
    }

    private boolean isUpToDate(Backlog.Rows backlog)
    {
        return backlog.changes().isEmpty() && query.uncertainty().isEmpty() && backlog.state().context().uncertainty().isEmpty();
    }

    private RefreshPlan cheapest(RefreshPolicy policy, Backlog.Rows backlog, Increment increment)
    {
        long storedRows = increment.rows().rowCount();
        Optional<PartitionOverwrite> overwrite = increment.update().technique() == Technique.APPEND_ONLY
                ? Optional.empty()
                : PartitionOverwrite.of(inspected, increment, backlog, typeManager);
        Optional<CostModel.Work> overwriteWork = overwrite
                .map(partitions -> CostModel.overwriteWork(fullWork, (double) partitions.replaced().rowCount() / Math.max(1, storedRows), query, backlog))
                .filter(work -> work.total() < increment.work().total());

        Estimate estimate = CostModel.incrementalEstimate(overwriteWork.orElse(increment.work()), fullEstimate, history);
        if (policy == RefreshPolicy.AUTO && estimate.millis() >= fullEstimate.millis()) {
            Reason reason = FULL_IS_CHEAPER.because(
                    "A full refresh is estimated at %s ms, and an incremental one at %s ms",
                    fullEstimate.millis(),
                    estimate.millis());
            return recompute(policy, reason, Optional.of(estimate));
        }
        if (overwriteWork.isPresent()) {
            return overwrite(increment, overwrite.orElseThrow(), estimate);
        }
        return increment.update().restates() ? restate(increment, estimate) : update(increment, estimate);
    }

    private RefreshPlan keep(RefreshState previous)
    {
        WriteColumns columns = WriteColumns.withoutState(inspected.declaredTypes());
        Program program = Expectations.check(new Program(columns, columns.nothing()), view.definition());
        return new RefreshPlan(
                view,
                started.planned(Technique.NO_OP, Optional.of("No source has changed"), Estimates.NONE),
                new RefreshPlan.Query(program, inspected.trace(PRINT, program::toSql), true),
                target(program, Optional.empty()),
                state(previous.contents().signatures()),
                new RefreshPlan.KeepAll());
    }

    private RefreshPlan recompute(RefreshPolicy policy, Reason reason, Optional<Estimate> incrementalEstimate)
    {
        if (policy == RefreshPolicy.INCREMENTAL_STRICT && reason.code() != ReasonCode.FIRST_REFRESH) {
            throw new NotIncrementalException(view.name(), reason);
        }
        // A view that is always recomputed has no use for state
        Optional<Maintenance> rules = query.maintenance() instanceof Outcome.Possible(Maintenance possible)
                && view.definition().settings().refreshPolicy() != RefreshPolicy.FULL
                && OutputColumns.areDeclared(inspected) ? Optional.of(possible) : Optional.empty();
        Optional<Maintenance> withState = rules.filter(found -> !found.stateTypes().isEmpty() || found.hidesRows());
        Program rows = withState.map(found -> Recomputation.withState(inspected, found, scans))
                .orElseGet(() -> Recomputation.ofQuery(
                        inspected,
                        rules.map(Maintenance::writeColumns).orElseGet(() -> WriteColumns.withoutState(inspected.declaredTypes()))));
        Program program = Expectations.check(rows, view.definition());
        return new RefreshPlan(
                view,
                started.plannedInFull(reason, new Estimates(Optional.of(fullEstimate), incrementalEstimate)),
                new RefreshPlan.Query(program, inspected.trace(PRINT, program::toSql), withState.isPresent()),
                target(program, newLayout()),
                state(rules.map(Maintenance::signatures).orElse(Map.of())),
                new RefreshPlan.ReplaceAll());
    }

    private RefreshPlan restate(Increment increment, Estimate estimate)
    {
        Map<String, List<LiveFile>> files = increment.stored().stream().collect(toImmutableMap(part -> part.store().name(), StoredRows::files));
        Program program = Expectations.check(increment.update().program(), view.definition());
        return incremental(increment, planned(increment.update(), estimate), program, new RefreshPlan.Restate(files));
    }

    private RefreshPlan update(Increment increment, Estimate estimate)
    {
        Compaction compaction = Compaction.of(increment, view.table().formatVersion());
        Program program = compaction.addTo(Expectations.check(increment.update().program(), view.definition()));
        return incremental(increment, planned(increment.update(), estimate), program, compaction.patch());
    }

    private RefreshPlan overwrite(Increment increment, PartitionOverwrite overwrite, Estimate estimate)
    {
        Program program = Expectations.check(overwrite.restrict(increment.rules().recompute(increment.inputs()::current)), view.definition());
        FilePatch rows = new FilePatch(increment.rows().files(), overwrite.replaced().files(), List.of());
        RefreshRecord record = started.planned(Technique.PARTITION_OVERWRITE, Optional.empty(), besideFull(estimate));
        return incremental(increment, record, program, new RefreshPlan.Patch(Map.of(Store.ROWS, rows)));
    }

    private RefreshRecord planned(Maintenance.Update update, Estimate estimate)
    {
        return started.planned(update.technique(), update.advice(), besideFull(estimate));
    }

    private Estimates besideFull(Estimate incremental)
    {
        return new Estimates(Optional.of(fullEstimate), Optional.of(incremental));
    }

    private RefreshPlan incremental(Increment increment, RefreshRecord record, Program program, RefreshPlan.Effect effect)
    {
        return new RefreshPlan(
                view,
                record,
                new RefreshPlan.Query(program, inspected.trace(PRINT, () -> increment.inputs().withKeySummaries(program).toSql()), true),
                target(program, Optional.empty()),
                state(increment.rules().signatures()),
                effect);
    }

    private RefreshPlan.Target target(Program program, Optional<TableLayout> newLayout)
    {
        TableMetadata table = newLayout.map(layout -> layout.replace(view.table())).orElse(view.table());
        Map<String, FileFields> fields = program.stores().stream()
                .collect(toImmutableMap(Store::name, store -> FileFields.of(store, table.schema(), inspected.declaredTypes().size(), typeManager)));
        return new RefreshPlan.Target(newLayout, table, fields);
    }

    /**
     * Present after a replace, or after another engine altered the table's columns.
     */
    private Optional<TableLayout> newLayout()
    {
        ViewDefinition definition = view.definition();
        if (definition.pendingClustering().isPresent()) {
            return Optional.of(TableLayout.of(definition, definition.pendingClustering().get(), typeManager));
        }
        if (TableLayout.of(definition, ViewDefinition.Clustering.NONE, typeManager).hasColumnsOf(view.table().schema())) {
            return Optional.empty();
        }
        return Optional.of(TableLayout.of(definition, new ViewDefinition.Clustering(toPartitionFields(view.table().spec()), List.of()), typeManager));
    }

    private RefreshState state(Map<String, String> signatures)
    {
        RefreshState.Context context = new RefreshState.Context(
                query.analyzed().routines(),
                query.analyzed().sessionValues(),
                query.uncertainty().map(Reason::message),
                query.isRestricted(),
                view.definition().settings().expectations());
        return new RefreshState(
                StoredFormat.VERSION,
                view.definition().versionId(),
                RefreshState.Start.of(session, inspected.catalog().name()),
                query.sources(),
                context,
                RefreshState.Contents.empty(signatures));
    }
}
