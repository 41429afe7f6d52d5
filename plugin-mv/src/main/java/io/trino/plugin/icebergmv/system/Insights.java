package io.trino.plugin.icebergmv.system;

import com.google.common.collect.ImmutableList;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.common.reason.ReasonCode;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.maintain.Backlog;
import io.trino.plugin.icebergmv.maintain.Increments;
import io.trino.plugin.icebergmv.maintain.InspectedQuery;
import io.trino.plugin.icebergmv.maintain.InspectedView;
import io.trino.plugin.icebergmv.maintain.QueryInspector;
import io.trino.plugin.icebergmv.maintain.TableFacts;
import io.trino.plugin.icebergmv.schedule.Schedule;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshPolicy;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.plugin.icebergmv.view.TableLayout;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.spi.TrinoException;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

import static org.apache.iceberg.TableProperties.MAX_SNAPSHOT_AGE_MS;
import static org.apache.iceberg.TableProperties.MAX_SNAPSHOT_AGE_MS_DEFAULT;

/**
 * What keeps one view, or will keep it, from refreshing incrementally or cheaply, or from being read by Athena.
 */
final class Insights
{
    private static final int ATHENA_FORMAT_VERSION = 2;
    private static final Set<TypeID> NOT_IN_ATHENA = Set.of(TypeID.TIME, TypeID.UUID, TypeID.FIXED);
    // The first is no fault, and the second would depend on who is asking
    private static final Set<ReasonCode> UNREPORTED_BREAKS = Set.of(ReasonCode.FIRST_REFRESH, ReasonCode.SESSION_CHANGED);

    private final Report report;
    private final MaterializedView view;
    private final QueryInspector inspector;
    private final TypeManager typeManager;
    private final Map<String, Reason> findings = new LinkedHashMap<>();

    Insights(Report report, MaterializedView view, QueryInspector inspector, TypeManager typeManager)
    {
        this.report = report;
        this.view = view;
        this.inspector = inspector;
        this.typeManager = typeManager;
    }

    List<Reason> find()
    {
        if (view.definition().settings().refreshPolicy() == RefreshPolicy.FULL) {
            add(ReasonCode.POLICY_FULL.because("The view's refresh_policy is FULL"));
        }
        try {
            checkQuery(inspector.inspect(report.session(), report.survey().catalog(), view));
        }
        catch (TrinoException e) {
            add(new Reason(
                    ReasonCode.INVALID_QUERY,
                    "The view's query does not run as its owner: " + e.getMessage(),
                    "Restore what it reads and the owner's rights, or replace the view"));
        }
        LagBoundaries.of(view, report.lineage()).forEach(this::add);
        checkAthena();
        return ImmutableList.copyOf(findings.values());
    }

    private void checkQuery(InspectedView inspected)
    {
        InspectedQuery query = inspected.query();
        if (!(query.maintenance() instanceof Outcome.Possible(Maintenance rules))) {
            add(query.whyNotIncremental().orElseThrow());
            return;
        }
        if (view.definition().settings().refreshPolicy() != RefreshPolicy.FULL) {
            Increments.whyNot(inspected, rules).ifPresent(this::add);
        }
        query.forecast(TableFacts.of(inspected)).whyRecomputed().or(rules::whyTouchedRowsAreRecomputed).ifPresent(this::add);
        if (Backlog.of(inspected) instanceof Backlog.Break(Reason reason) && !UNREPORTED_BREAKS.contains(reason.code())) {
            add(new Reason(reason.code(), "The next refresh will be full: " + reason.message(), reason.fix()));
        }
        query.analyzed().sessionValues().keySet().forEach(setting -> add(new Reason(
                ReasonCode.DEPENDS_ON_SESSION,
                "The rows depend on the session's %s, so a refresh from a session with another is full".formatted(setting),
                "Name the %s in the query, or always refresh with the same".formatted(setting))));
        longestWait().ifPresent(wait -> query.sources().stream()
                .filter(source -> source.kind() == SourceState.Kind.TABLE)
                .forEach(source -> checkRetention(source, wait)));
    }

    private void checkRetention(SourceState source, Duration wait)
    {
        long retention = report.survey().table(source.tableName())
                .map(table -> table.propertyAsLong(MAX_SNAPSHOT_AGE_MS, MAX_SNAPSHOT_AGE_MS_DEFAULT))
                .orElse(Long.MAX_VALUE);
        if (retention < wait.toMillis()) {
            add(new Reason(
                    ReasonCode.SNAPSHOT_RETENTION,
                    "Source %s keeps snapshots for %s, and up to %s pass between refreshes, so the snapshot that a refresh starts from can expire"
                            .formatted(source.tableName(), succinct(retention), succinct(wait.toMillis())),
                    "Refresh more often, or raise the source's " + MAX_SNAPSHOT_AGE_MS));
        }
    }

    /**
     * By the view's schedule, or without one, between its last two refreshes.
     */
    private Optional<Duration> longestWait()
    {
        List<RefreshRecord> refreshes = view.history().refreshes();
        return Schedule.of(view.definition().settings()).filter(Schedule::hasOwnTimes).map(Schedule::longestWait)
                .or(() -> refreshes.size() < 2
                        ? Optional.empty()
                        : Optional.of(Duration.ofMillis(refreshes.getLast().start().millis() - refreshes.get(refreshes.size() - 2).start().millis())));
    }

    private void checkAthena()
    {
        if (view.table().formatVersion() > ATHENA_FORMAT_VERSION) {
            add(new Reason(
                    ReasonCode.ATHENA_FORMAT_VERSION,
                    "Athena cannot read Iceberg format version " + view.table().formatVersion(),
                    "Drop the view and create it with format_version = " + ATHENA_FORMAT_VERSION));
        }
        Schema schema = TableLayout.of(view.definition(), ViewDefinition.Clustering.NONE, typeManager).schema();
        for (NestedField field : TypeUtil.indexById(schema.asStruct()).values()) {
            if (NOT_IN_ATHENA.contains(field.type().typeId())) {
                add(new Reason(
                        ReasonCode.ATHENA_COLUMN_TYPE,
                        "Athena cannot read column %s, of type %s".formatted(schema.findColumnName(field.fieldId()), field.type()),
                        "Cast it to varchar in the view's query"));
            }
        }
    }

    private void add(Reason finding)
    {
        findings.putIfAbsent(finding.message(), finding);
    }

    static String succinct(long millis)
    {
        return io.airlift.units.Duration.succinctDuration(millis, TimeUnit.MILLISECONDS).toString();
    }
}
