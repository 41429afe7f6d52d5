package io.trino.plugin.icebergmv.refresh.plan;

import com.google.common.collect.Lists;
import io.trino.plugin.icebergmv.algebra.Outcome;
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
import io.trino.plugin.icebergmv.maintain.PinnedInputs;
import io.trino.plugin.icebergmv.maintain.Purpose;
import io.trino.plugin.icebergmv.maintain.Recomputation;
import io.trino.plugin.icebergmv.maintain.StoredRows;
import io.trino.plugin.icebergmv.proof.PendingProof;
import io.trino.plugin.icebergmv.proof.ProofPlanner;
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
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.TableMetadata;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static io.trino.plugin.iceberg.IcebergSessionProperties.isIncrementalRefreshEnabled;
import static io.trino.plugin.iceberg.PartitionFields.toPartitionFields;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.BUILDS_STATE;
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
    private final FailedRefreshes failures;
    private final StateToBuild stateToBuild;
    private final ProofPlanner proofs;

    public RefreshPlanner(
            InspectedView inspected,
            RefreshRecord started,
            FailedRefreshes failures,
            PinnedScans scans,
            Increments increments,
            ProofPlanner proofs,
            TypeManager typeManager)
    {
        this.increments = increments;
        this.proofs = proofs;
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
        this.failures = failures;
        this.stateToBuild = new StateToBuild(inspected, failures, fullWork);
    }

    public RefreshPlan plan(Optional<RefreshPolicy> sessionPolicy)
    {
        RefreshPolicy policy = sessionPolicy.orElse(view.definition().settings().refreshPolicy());
        if (policy == RefreshPolicy.FULL && sessionPolicy.isPresent() && view.state().isPresent()) {
            return recompute(policy, POLICY_FULL.because("The session's refresh_policy is FULL"));
        }
        Optional<Reason> failure = failures.againstIncremental();
        if (failure.isPresent() && FailedRefreshes.allowsEitherWay(policy) && view.intactState().isPresent()) {
            return recompute(policy, failure.get());
        }
        return switch (Backlog.of(inspected)) {
            // A new filter can read further columns, which is not the cause to give
            case Backlog.Break _ when query.isRestricted() && view.intactState().filter(state -> !state.context().restricted()).isPresent() ->
                    recompute(policy, query.whyNotIncremental().orElseThrow());
            case Backlog.Break(Reason reason) -> recompute(policy, reason);
            case Backlog.Rows backlog when isUpToDate(backlog) -> keep(backlog.state());
            case Backlog.Rows _ when policy == RefreshPolicy.FULL ->
                    recompute(policy, POLICY_FULL.because("The view's refresh_policy is FULL"));
            case Backlog.Rows _ when !isIncrementalRefreshEnabled(session) ->
                    recompute(policy, INCREMENTAL_DISABLED.because("Incremental refresh is turned off"));
            case Backlog.Rows backlog -> switch (increments.of(inspected, backlog, Purpose.REFRESH)) {
                case Outcome.Blocked(Reason reason) when policy == RefreshPolicy.AUTO ->
                        recompute(stateToBuild.inPlaceOf(backlog), reason, Optional.empty());
                case Outcome.Blocked(Reason reason) when reason.code() == ReasonCode.RECOMPUTES_QUERY -> stateToBuild.firstState(backlog)
                        .map(this::buildFirstState)
                        .orElseGet(() -> recompute(policy, reason));
                case Outcome.Blocked(Reason reason) -> recompute(policy, reason);
                case Outcome.Possible(Increment increment) -> cheapest(failures.isFullTooLarge() ? RefreshPolicy.INCREMENTAL : policy, backlog, increment);
            };
        };
    }

    // Like a first refresh, it is exempt from the strict policy
    private RefreshPlan buildFirstState(Maintenance rules)
    {
        Reason reason = BUILDS_STATE.because("The view was stored without the state that spares a refresh from recomputing its query");
        return recompute(NewState.of(Optional.of(rules)), reason, Optional.empty());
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
        Optional<Maintenance> better = policy == RefreshPolicy.AUTO
                ? stateToBuild.betterThan(increment.rules(), backlog, estimate, fullEstimate)
                : Optional.empty();
        if (better.isPresent()) {
            Reason reason = BUILDS_STATE.because(
                    "An incremental refresh is estimated at %s ms, against %s ms for a full one, which stores further state to make later ones faster",
                    estimate.millis(),
                    fullEstimate.millis());
            return recompute(NewState.of(better), reason, Optional.of(estimate));
        }
        if (policy == RefreshPolicy.AUTO && estimate.millis() >= fullEstimate.millis()) {
            Reason reason = FULL_IS_CHEAPER.because(
                    "A full refresh is estimated at %s ms, and an incremental one at %s ms",
                    fullEstimate.millis(),
                    estimate.millis());
            return recompute(stateToBuild.cheaperThan(increment.rules(), backlog), reason, Optional.of(estimate));
        }
        if (overwriteWork.isPresent()) {
            return overwrite(increment, overwrite.orElseThrow(), estimate);
        }
        return update(increment, estimate);
    }

    private RefreshPlan keep(RefreshState previous)
    {
        WriteColumns columns = WriteColumns.withoutState(inspected.declaredTypes());
        PendingProof proof = proofs.ofNoChange(
                Expectations.check(new Program(columns, columns.nothing()), view.definition()),
                Recomputation.sources(inspected, scans));
        Program program = proof.program();
        return new RefreshPlan(
                view,
                started.planned(Technique.NO_OP, Optional.of("No source has changed"), Estimates.NONE),
                new RefreshPlan.Query(proof, inspected.trace(PRINT, program::toSql), true),
                target(program, Optional.empty()),
                state(previous.contents().signatures(), previous.contents().keptState()),
                new RefreshPlan.KeepAll());
    }

    private RefreshPlan recompute(RefreshPolicy policy, Reason reason)
    {
        if (policy == RefreshPolicy.INCREMENTAL_STRICT && reason.code() != ReasonCode.FIRST_REFRESH) {
            throw new NotIncrementalException(view.name(), reason);
        }
        return recompute(stateToBuild.whatPays(), reason, Optional.empty());
    }

    private RefreshPlan recompute(NewState newState, Reason reason, Optional<Estimate> incrementalEstimate)
    {
        Optional<Maintenance> rules = newState.rules();
        Optional<Maintenance> withState = rules.filter(found -> inspected.catalog().moment().needsTokens() ||
                !found.stateTypes().isEmpty() || found.hidesRows() || found.hasOperatorStores());
        Function<CatalogSchemaTableName, String> sources = Recomputation.sources(inspected, scans);
        Program rows = withState.map(found -> found.recompute(sources))
                .orElseGet(() -> Recomputation.ofQuery(
                        inspected,
                        rules.map(Maintenance::writeColumns).orElseGet(() -> WriteColumns.withoutState(inspected.declaredTypes()))));
        Program program = Expectations.check(rows, view.definition()).with(withState.map(found -> found.recomputeStores(sources)).orElse(List.of()));
        PendingProof proof = proofs.ofFull(program, rules, withState.map(_ -> sources));
        return new RefreshPlan(
                view,
                started.plannedInFull(reason, new Estimates(Optional.of(fullEstimate), incrementalEstimate)),
                new RefreshPlan.Query(proof, inspected.trace(PRINT, proof.program()::toSql), withState.isPresent()),
                target(program, newLayout()),
                state(rules.map(Maintenance::signatures).orElse(Map.of()), newState.names()),
                new RefreshPlan.ReplaceAll());
    }

    private RefreshPlan update(Increment increment, Estimate estimate)
    {
        Maintenance.Update update = increment.update();
        PinnedInputs inputs = increment.inputs();
        int formatVersion = view.table().formatVersion();
        Compaction own = update.restates()
                ? Compaction.ofRestated(inputs, increment.stored())
                : Compaction.of(inputs, increment.stored(), update.technique(), formatVersion);
        Map<String, FilePatch> patches = new HashMap<>(own.patches());
        List<Program> stores = new ArrayList<>();
        for (Maintenance.StoreUpdate store : update.stores()) {
            List<StoredRows> files = Lists.transform(store.program().stores(), inputs::filesOf);
            Compaction compaction = store.restates()
                    ? Compaction.ofRestated(inputs, files)
                    : Compaction.of(inputs, files, Technique.GROUP_AGGREGATE, formatVersion);
            patches.putAll(compaction.patches());
            stores.add(compaction.addTo(store.program()));
        }
        Program program = own.addTo(Expectations.check(update.program(), view.definition())).with(stores);
        Rereading rereading = Rereading.of(increment);
        RefreshPlan.Effect effect = update.restates() ? new RefreshPlan.Restate(patches, rereading) : new RefreshPlan.Patch(patches, rereading);
        return incremental(increment, planned(update, estimate), program, effect);
    }

    private RefreshPlan overwrite(Increment increment, PartitionOverwrite overwrite, Estimate estimate)
    {
        Program program = Expectations.check(overwrite.restrict(increment.rules().recompute(increment.inputs()::current)), view.definition());
        FilePatch rows = new FilePatch(increment.rows().files(), overwrite.replaced().files(), List.of());
        RefreshRecord record = started.planned(Technique.PARTITION_OVERWRITE, Optional.empty(), besideFull(estimate));
        return incremental(increment, record, program, new RefreshPlan.Overwrite(Map.of(Store.ROWS, rows)));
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
        PendingProof proof = proofs.ofChange(program, increment, effect.removedFiles());
        return new RefreshPlan(
                view,
                record,
                new RefreshPlan.Query(proof, inspected.trace(PRINT, () -> increment.inputs().withKeySummaries(proof.program()).toSql()), true),
                target(program, Optional.empty()),
                state(increment.rules().signatures(), view.state().orElseThrow().contents().keptState()),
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

    private RefreshState state(Map<String, String> signatures, Set<String> keptState)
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
                RefreshState.Contents.empty(signatures, keptState));
    }
}
