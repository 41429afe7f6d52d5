package io.trino.plugin.icebergmv.proof;

import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.algebra.Sql;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.Program;
import io.trino.plugin.icebergmv.incremental.StageEstimate;
import io.trino.plugin.icebergmv.maintain.Increment;
import io.trino.plugin.icebergmv.maintain.InspectedView;
import io.trino.plugin.icebergmv.maintain.OutputColumns;
import io.trino.plugin.icebergmv.maintain.TableFacts;
import io.trino.plugin.icebergmv.view.JoinProof;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.plugin.icebergmv.view.ViewSettings;
import io.trino.spi.connector.CatalogSchemaTableName;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;

import static io.trino.plugin.iceberg.IcebergSessionProperties.isQueryPartitionFilterRequired;
import static io.trino.plugin.icebergmv.maintain.RefreshSessionProperties.smallViewRows;

/**
 * Decides what one refresh counts of a view's joins, by what that costs.
 * <ul>
 * <li>On small tables, and for a join that a query has asked for: the rows that find no match, and those that find several.
 * <li>On a large star: the duplicate keys of each dimension, and the rows before and after the joins, which the refresh has at hand.
 * <li>For any other left join to a dimension: its duplicate keys.
 * </ul>
 */
public final class ProofPlanner
{
    // A table is small if grouping its keys takes as long as writing a small view
    private static final int COUNTED_PER_WRITTEN_ROW = 20;

    private final InspectedView inspected;
    private final AskedJoins asked;
    private final int maxStages;
    private final boolean lacksResources;

    /**
     * @param lacksResources whether a refresh has failed in a way that counting large tables could cause
     */
    public ProofPlanner(InspectedView inspected, AskedJoins asked, int maxStages, boolean lacksResources)
    {
        this.inspected = inspected;
        this.asked = asked;
        this.maxStages = maxStages;
        this.lacksResources = lacksResources;
    }

    /**
     * @param tokens names the sources, unless the program is the user's own query
     */
    public PendingProof ofFull(Program program, Optional<Maintenance> rules, Optional<Function<CatalogSchemaTableName, String>> tokens)
    {
        return plan(program, star -> {
            Draft draft = new Draft(star, tokens.orElse(Sql::name), JoinProof.NONE, Optional.empty(), this::isAsked);
            OptionalInt groupRows = groupRows(star, rules);
            // With no count among its columns, a view that is always recomputed has no cheaper proof
            boolean lacksTotals = star.joins().isGrouped() && groupRows.isEmpty();
            draft.countJoins(!lacksTotals, lacksTotals && rules.isEmpty() && star.suitsTotals());
            if (draft.hasTotals()) {
                draft.countFactRows(this::listedRows);
                groupRows.ifPresent(_ -> draft.startAt(Counter.JOINED_ROWS, 0L));
            }
            return draft.finish(program, groupRows, true, maxStages - (tokens.isPresent() ? 0 : StageEstimate.of(query().orElseThrow())));
        });
    }

    /**
     * @param removedFiles the locations of the view's files that the commit removes
     */
    public PendingProof ofChange(Program program, Increment increment, Set<String> removedFiles)
    {
        return plan(program, star -> {
            Draft draft = new Draft(star, increment.inputs()::current, previous(), Optional.of(increment), this::isAsked);
            OptionalInt groupRows = groupRows(star, Optional.of(increment.rules()));
            draft.countJoins(!star.joins().isGrouped() || groupRows.isPresent(), false);
            if (draft.hasTotals()) {
                draft.countFactRows(this::listedRows);
                groupRows.ifPresent(column -> draft.countRowsOfKeptGroups(increment, column, live -> removedFiles.contains(live.file().location())));
            }
            return draft.finish(program, groupRows, false, maxStages);
        });
    }

    /**
     * For a refresh that finds no change. It counts only what the proof lacks.
     */
    public PendingProof ofNoChange(Program program, Function<CatalogSchemaTableName, String> tokens)
    {
        return plan(program, star -> {
            Draft draft = new Draft(star, tokens, previous(), Optional.empty(), this::isAsked);
            Optional<JoinProof.Totals> totals = draft.previousTotals();
            draft.countJoins(totals.isPresent(), false);
            totals.filter(_ -> draft.hasTotals()).ifPresent(known -> {
                draft.startAt(Counter.FACT_ROWS, known.factRows());
                draft.startAt(Counter.JOINED_ROWS, known.joinedRows());
            });
            return draft.finish(program, OptionalInt.empty(), false, maxStages);
        });
    }

    private PendingProof plan(Program program, Function<Star, PendingProof> counting)
    {
        ViewSettings settings = inspected.view().definition().settings();
        return query()
                .filter(_ -> settings.queryRewrite() && !settings.dropsRows() && readsPresentTables())
                .map(TableJoins::new)
                .filter(joins -> !joins.edges().isEmpty() && !needsPartitionFilter(joins))
                .map(joins -> Star.of(
                        joins,
                        TableFacts.of(inspected.session(), inspected.catalog()),
                        COUNTED_PER_WRITTEN_ROW * smallViewRows(inspected.session())))
                .filter(star -> star.isSmall() || !lacksResources)
                .map(counting)
                .orElseGet(() -> PendingProof.uncounted(program, List.of()));
    }

    private Optional<Relation> query()
    {
        return inspected.query().analyzed().plan() instanceof Outcome.Possible(Relation plan) ? Optional.of(plan) : Optional.empty();
    }

    // The rules are had only where the owner may read the tables themselves, with no row filter or mask
    private boolean readsPresentTables()
    {
        return inspected.query().maintenance() instanceof Outcome.Possible
                && inspected.query().sources().stream().noneMatch(source -> source.pinned() || source.kind() == SourceState.Kind.INLINED_VIEW);
    }

    private boolean isAsked(JoinProof.Key key)
    {
        return previous().find(key).filter(JoinProof.Join::asked).isPresent() || asked.contains(inspected.view().definition().versionId(), key);
    }

    /**
     * By the manifest list, unless the snapshot has deletes.
     */
    private OptionalLong listedRows(CatalogSchemaTableName name)
    {
        BaseTable table = inspected.table(name.getSchemaTableName());
        SourceState source = inspected.query().sources().stream().filter(found -> found.qualifiedName().equals(name)).findFirst().orElseThrow();
        List<ManifestFile> manifests = source.snapshotId().isEmpty() ? List.of() : table.snapshot(source.snapshotId().getAsLong()).allManifests(table.io());
        long rows = 0;
        for (ManifestFile manifest : manifests) {
            if (manifest.content() != ManifestContent.DATA || manifest.addedRowsCount() == null || manifest.existingRowsCount() == null) {
                return OptionalLong.empty();
            }
            rows += manifest.addedRowsCount() + manifest.existingRowsCount();
        }
        return OptionalLong.of(rows);
    }

    private JoinProof previous()
    {
        return inspected.view().state().map(state -> state.contents().joinProof()).orElse(JoinProof.NONE);
    }

    // A table may get its filter through a join, which counting it alone would lack
    private boolean needsPartitionFilter(TableJoins joins)
    {
        return isQueryPartitionFilterRequired(inspected.session())
                && joins.tables().stream().anyMatch(table -> inspected.table(table.table().getSchemaTableName()).spec().isPartitioned());
    }

    private OptionalInt groupRows(Star star, Optional<Maintenance> rules)
    {
        if (!star.joins().isGrouped() || !OutputColumns.areDeclared(inspected)) {
            return OptionalInt.empty();
        }
        return rules.map(Maintenance::groupRowsColumn).filter(OptionalInt::isPresent).orElseGet(star.joins()::countColumn);
    }
}
