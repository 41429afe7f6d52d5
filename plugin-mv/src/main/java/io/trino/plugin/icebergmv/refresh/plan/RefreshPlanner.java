package io.trino.plugin.icebergmv.refresh.plan;

import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.common.reason.ReasonCode;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.maintain.Backlog;
import io.trino.plugin.icebergmv.maintain.CostModel;
import io.trino.plugin.icebergmv.maintain.Increment;
import io.trino.plugin.icebergmv.maintain.Increments;
import io.trino.plugin.icebergmv.maintain.InspectedQuery;
import io.trino.plugin.icebergmv.maintain.InspectedView;
import io.trino.plugin.icebergmv.maintain.OutputColumns;
import io.trino.plugin.icebergmv.maintain.PinnedInputs;
import io.trino.plugin.icebergmv.maintain.Purpose;
import io.trino.plugin.icebergmv.maintain.RefreshSql;
import io.trino.plugin.icebergmv.maintain.StoredRows;
import io.trino.plugin.icebergmv.refresh.plan.RefreshPlan.FilePatch;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans;
import io.trino.plugin.icebergmv.view.FileFields;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshHistory;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.RefreshRecord.Estimate;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.StoredFormat;
import io.trino.plugin.icebergmv.view.TableLayout;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.TableMetadata;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.iceberg.IcebergSessionProperties.isIncrementalRefreshEnabled;
import static io.trino.plugin.iceberg.PartitionFields.toPartitionFields;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.FULL_IS_CHEAPER;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.INCREMENTAL_DISABLED;
import static io.trino.plugin.icebergmv.common.reason.ReasonCode.POLICY_FULL;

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
            case Backlog.Break _ when query.isRestricted() && view.intactState().filter(state -> !state.restricted()).isPresent() ->
                    recompute(policy, query.whyNotIncremental().orElseThrow(), Optional.empty());
            case Backlog.Break(Reason reason) -> recompute(policy, reason, Optional.empty());
            case Backlog.Rows backlog when backlog.changes().isEmpty() && query.uncertainty().isEmpty() && backlog.state().uncertainty().isEmpty() -> keep(backlog.state());
            case Backlog.Rows _ when policy == RefreshPolicy.FULL -> recompute(policy, POLICY_FULL.because("The view's refresh_policy is FULL"), Optional.empty());
            case Backlog.Rows _ when !isIncrementalRefreshEnabled(session) -> recompute(policy, INCREMENTAL_DISABLED.because("Incremental refresh is turned off"), Optional.empty());
            case Backlog.Rows backlog -> switch (increments.of(inspected, backlog, Purpose.REFRESH)) {
                case Outcome.Blocked(Reason reason) -> recompute(policy, reason, Optional.empty());
                case Outcome.Possible(Increment increment) -> cheapest(failures.isFullTooLarge() ? RefreshPolicy.INCREMENTAL : policy, backlog, increment);
            };
        };
    }

    private RefreshPlan cheapest(RefreshPolicy policy, Backlog.Rows backlog, Increment increment)
    {
        long storedRows = increment.stored().getFirst().rowCount();
        Optional<PartitionOverwrite> overwrite = increment.update().technique() == Technique.APPEND_ONLY
                ? Optional.empty()
                : PartitionOverwrite.of(inspected, increment, backlog, typeManager);
        Optional<CostModel.Work> overwriteWork = overwrite
                .map(partitions -> CostModel.overwriteWork(fullWork, (double) partitions.replaced().rowCount() / Math.max(1, storedRows), query, backlog))
                .filter(work -> work.total() < increment.work().total());

        Estimate estimate = CostModel.incrementalEstimate(overwriteWork.orElse(increment.work()), fullEstimate, history);
        if (policy == RefreshPolicy.AUTO && estimate.millis() >= fullEstimate.millis()) {
            Reason reason = FULL_IS_CHEAPER.because("A full refresh is estimated at %s ms, and an incremental one at %s ms", fullEstimate.millis(), estimate.millis());
            return recompute(policy, reason, Optional.of(estimate));
        }
        if (overwriteWork.isPresent()) {
            return overwrite(increment, overwrite.orElseThrow(), estimate);
        }
        return increment.update().restates() ? restate(increment, estimate) : update(increment, estimate);
    }

    private RefreshPlan keep(RefreshState previous)
    {
        FileFields layout = FileFields.visible(view.table().schema(), inspected.declaredTypes(), List.of(), typeManager);
        RefreshSql sql = new RefreshSql(view.definition(), layout.columns().size());
        RefreshRecord record = started.planned(Technique.NO_OP, Optional.empty(), Optional.of("No source has changed"), Optional.empty(), Optional.empty());
        return new RefreshPlan(view, record, sql.nothing(), true, Optional.empty(), view.table(), layout, Optional.empty(), state(previous.stateSignature()), new RefreshPlan.KeepAll());
    }

    private RefreshPlan recompute(RefreshPolicy policy, Reason reason, Optional<Estimate> incrementalEstimate)
    {
        if (policy == RefreshPolicy.INCREMENTAL_STRICT && reason.code() != ReasonCode.FIRST_REFRESH) {
            throw new NotIncrementalException(view.name(), reason);
        }
        ViewDefinition definition = view.definition();
        Optional<TableLayout> newLayout = newLayout();
        TableMetadata table = newLayout.map(layout -> layout.replace(view.table())).orElse(view.table());
        List<Type> declared = inspected.declaredTypes();

        // A view that is always recomputed has no use for state
        Optional<Maintenance> rules = query.maintenance() instanceof Outcome.Possible(Maintenance possible) &&
                definition.settings().refreshPolicy() != RefreshPolicy.FULL &&
                OutputColumns.areDeclared(inspected) ? Optional.of(possible) : Optional.empty();
        List<Type> stateTypes = rules.map(Maintenance::stateTypes).orElse(List.of());
        RefreshSql sql = new RefreshSql(definition, declared.size() + stateTypes.size());
        Optional<Maintenance> withState = rules.filter(found -> !stateTypes.isEmpty() || found.hidesRows());
        String rows = withState
                .map(found -> found.recompute(new PinnedInputs(inspected, scans, Map.of(), List.of(), Purpose.REFRESH, 0)))
                .orElseGet(() -> sql.everything(query.analyzed(), OutputColumns.values(inspected, "refresh")));

        return new RefreshPlan(
                view,
                started.planned(Technique.FULL_RECOMPUTE, Optional.of(reason.code().name()), Optional.of(reason.message()), Optional.of(fullEstimate), incrementalEstimate),
                sql.checked(rows),
                withState.isPresent(),
                newLayout,
                table,
                FileFields.visible(table.schema(), declared, stateTypes, typeManager),
                rules.map(_ -> FileFields.hidden(table.schema(), declared, stateTypes, typeManager)),
                state(rules.map(Maintenance::stateSignature)),
                new RefreshPlan.ReplaceAll());
    }

    private RefreshPlan restate(Increment increment, Estimate estimate)
    {
        Maintenance.Update update = increment.update();
        RefreshPlan.Restate effect = new RefreshPlan.Restate(increment.stored().getFirst().files(), increment.stored().getLast().files());
        return incremental(increment, update.technique(), update.advice(), sqlFor(increment).checked(update.sql()), estimate, effect);
    }

    private RefreshPlan update(Increment increment, Estimate estimate)
    {
        Maintenance.Update update = increment.update();
        boolean deletesRows = update.technique() != Technique.APPEND_ONLY;
        List<Compaction> compactions = increment.stored().stream().map(stored -> Compaction.of(stored, view.table().formatVersion(), deletesRows)).collect(toImmutableList());
        RefreshSql sql = sqlFor(increment);
        String rows = sql.checked(update.sql());

        List<StoredRows> rewritten = compactions.stream().map(Compaction::rewritten).filter(stored -> !stored.files().isEmpty()).collect(toImmutableList());
        if (!rewritten.isEmpty()) {
            String carried = increment.inputs().rowsOf(rewritten);
            rows = deletesRows ? sql.carrying(rows, carried) : sql.alongside(rows, carried);
        }
        List<FilePatch> patches = new ArrayList<>();
        for (Compaction compaction : compactions) {
            if (!compaction.redeleted().files().isEmpty()) {
                rows = sql.redeleting(rows, increment.inputs().deletedRowsOf(compaction.redeleted()));
            }
            patches.add(new FilePatch(increment.stored().get(patches.size()).files(), compaction.rewritten().files(), compaction.redeleted().files()));
        }
        return incremental(increment, update.technique(), update.advice(), rows, estimate, new RefreshPlan.Patch(patches.getFirst(), patches.getLast()));
    }

    private RefreshPlan overwrite(Increment increment, PartitionOverwrite overwrite, Estimate estimate)
    {
        RefreshSql sql = sqlFor(increment);
        String rows = sql.checked(sql.filtered(increment.rules().recompute(increment.inputs()), overwrite.condition()));
        RefreshPlan.Patch patch = new RefreshPlan.Patch(
                new FilePatch(increment.stored().getFirst().files(), overwrite.replaced().files(), List.of()),
                FilePatch.keeping(List.of()));
        return incremental(increment, Technique.PARTITION_OVERWRITE, Optional.empty(), rows, estimate, patch);
    }

    private RefreshPlan incremental(Increment increment, Technique technique, Optional<String> advice, String sql, Estimate estimate, RefreshPlan.Effect effect)
    {
        return new RefreshPlan(
                view,
                started.planned(technique, Optional.empty(), advice, Optional.of(fullEstimate), Optional.of(estimate)),
                sql,
                true,
                Optional.empty(),
                view.table(),
                increment.stored().getFirst().layout(),
                Optional.of(increment.stored().getLast().layout()),
                state(Optional.of(increment.rules().stateSignature())),
                effect);
    }

    private RefreshSql sqlFor(Increment increment)
    {
        return new RefreshSql(view.definition(), increment.stored().getFirst().layout().columns().size());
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

    private RefreshState state(Optional<String> stateSignature)
    {
        return new RefreshState(
                StoredFormat.VERSION,
                view.definition().versionId(),
                session.getStart().toEpochMilli(),
                session.getStart().getNano() % 1_000_000,
                session.getTimeZoneKey().getId(),
                query.sources(),
                query.analyzed().routines(),
                query.analyzed().sessionValues(),
                query.uncertainty().map(Reason::message),
                query.isRestricted(),
                view.definition().settings().expectations(),
                stateSignature,
                false,
                0,
                OptionalLong.empty());
    }
}
