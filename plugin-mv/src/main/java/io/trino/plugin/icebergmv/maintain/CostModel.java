package io.trino.plugin.icebergmv.maintain;

import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.changes.SnapshotLineage;
import io.trino.plugin.icebergmv.common.reason.ReasonCode;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.Recomputed;
import io.trino.plugin.icebergmv.incremental.Technique;
import io.trino.plugin.icebergmv.scan.pinned.PinnedScans.Size;
import io.trino.plugin.icebergmv.view.RefreshHistory;
import io.trino.plugin.icebergmv.view.RefreshRecord;
import io.trino.plugin.icebergmv.view.RefreshRecord.Estimate;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.connector.ConnectorSession;

import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map.Entry;
import java.util.Optional;
import java.util.OptionalDouble;

import static io.trino.plugin.icebergmv.common.cost.WorkUnits.PER_CHANGED_ROW;
import static io.trino.plugin.icebergmv.common.cost.WorkUnits.PER_SCAN;
import static io.trino.plugin.icebergmv.common.cost.WorkUnits.PER_WRITTEN_ROW;

/**
 * Estimates a refresh as work, counted in rows read, and turns work into time at the pace of the view's own past refreshes.
 */
public final class CostModel
{
    // Even a pruned scan reads the keys of some row groups, and a changed row touches many more than its own
    private static final double MIN_PRUNED_SHARE = 0.05;
    private static final double PRUNED_SHARE_PER_CHANGED_SHARE = 4;

    // Looking for the rows of a few groups decodes all rows, and joins and aggregates few
    private static final double SEARCH_SHARE = 0.5;
    // How many particular rows a group must lose for it to be one of the rare ones
    private static final int RARE_REMOVALS = 4;
    private static final long FIXED_MILLIS = 100;
    private static final double DEFAULT_MILLIS_PER_WORK = 1.0 / 3000;
    // A row that no changed row joins is decoded and dropped, however expensive the query's operators are
    private static final double MAX_MILLIS_PER_SEARCHED_ROW = 1.0 / 10_000;
    private static final int REFRESHES_REMEMBERED = 3;
    // A technique's first run compiles its code and reads key bounds. Without this allowance, one cold run would rule it out for good
    private static final double WARM_SHARE_OF_FIRST_RUN = 0.8;
    // A much smaller refresh is mostly fixed cost, and says little about the pace of a large one
    private static final int COMPARABLE_FACTOR = 4;

    private CostModel() {}

    public static Work fullWork(InspectedView inspected)
    {
        long rows = inspected.view().state().map(RefreshState::rowCount).orElse(0L);
        return new Work(readingWork(inspected.session(), inspected.catalog(), inspected.query().sources()), 0, PER_WRITTEN_ROW * rows);
    }

    /**
     * Of reading these sources whole, as they are now.
     */
    static long readingWork(ConnectorSession session, ViewCatalog catalog, List<SourceState> sources)
    {
        return sources.stream()
                .filter(SourceState::hasSnapshots)
                .flatMap(source -> catalog.lookup(session).table(source.tableName()).stream())
                .mapToLong(table -> PER_SCAN + SnapshotLineage.recordCount(table, SnapshotLineage.currentSnapshotId(table)))
                .sum();
    }

    static Work incrementalWork(Maintenance.Update update, PinnedInputs inputs, Backlog.Rows backlog)
    {
        double changedShare = backlog.changes().entrySet().stream()
                .mapToDouble(source -> (double) source.getValue().change().rows() / Math.max(1, inputs.rows(source.getKey())))
                .max()
                .orElse(0);
        double prunedShare = Math.min(1, MIN_PRUNED_SHARE + PRUNED_SHARE_PER_CHANGED_SHARE * changedShare + recomputedShare(update, inputs, backlog));
        double read = update.reads().wholeRows();
        double pruned = 0;
        for (Entry<String, Integer> scan : update.reads().scans().entrySet()) {
            Size size = inputs.sizeOf(scan.getKey());
            boolean isChange = size.kind() == Size.Kind.CHANGE;
            read += scan.getValue() * (PER_SCAN + (isChange ? size.rows() * PER_CHANGED_ROW : 0));
            pruned += isChange ? 0 : scan.getValue() * size.rows() * prunedShare;
        }
        // Each changed row can fall in another group or partition, whose stored row is deleted and written again
        double writtenShare = switch (update.technique()) {
            case GROUP_AGGREGATE, GENERIC_AGGREGATE, WINDOW_FUNCTION -> 2 * Math.min(1, Math.max(changedShare, changesPerStoredRow(backlog)));
            default -> Math.min(1, changedShare);
        };
        boolean onlySearches = update.recomputed().compareTo(Recomputed.RARE_GROUPS) <= 0 && update.advice().isEmpty();
        return new Work((long) (read + pruned), onlySearches ? (long) pruned : 0, (long) (PER_WRITTEN_ROW * backlog.state().rowCount() * writtenShare));
    }

    private static double changesPerStoredRow(Backlog.Rows backlog)
    {
        return backlog.changes().values().stream().mapToDouble(source -> source.change().rows()).sum() / Math.max(1, backlog.state().rowCount());
    }

    private static double removalsPerStoredRow(Backlog.Rows backlog)
    {
        return backlog.changes().values().stream().mapToDouble(source -> source.change().removedRows()).sum() / Math.max(1, backlog.state().rowCount());
    }

    private static double removedShare(PinnedInputs inputs, Backlog.Rows backlog)
    {
        return backlog.changes().entrySet().stream()
                .mapToDouble(source -> (double) source.getValue().change().removedRows() / Math.max(1, inputs.rows(source.getKey())))
                .sum();
    }

    /**
     * The share of the sources that lies in recomputed groups, however small the change is.
     */
    private static double recomputedShare(Maintenance.Update update, PinnedInputs inputs, Backlog.Rows backlog)
    {
        if (update.advice().isPresent()) {
            return 1;
        }
        return switch (update.recomputed()) {
            case NO_GROUPS -> 0;
            case RARE_GROUPS -> SEARCH_SHARE * Math.min(1, Math.pow(removedShare(inputs, backlog), RARE_REMOVALS) * backlog.state().rowCount());
            case GROUPS_WITH_LOST_EXTREMES -> SEARCH_SHARE * Math.min(1, removedShare(inputs, backlog) * backlog.state().rowCount());
            case GROUPS_WITH_REMOVED_ROWS -> Math.min(1, SEARCH_SHARE + removalsPerStoredRow(backlog));
            case TOUCHED_GROUPS -> changesPerStoredRow(backlog);
        };
    }

    /**
     * @param share of the view's rows that lie in the touched partitions
     */
    public static Work overwriteWork(Work full, double share, InspectedQuery query, Backlog.Rows backlog)
    {
        long fixed = query.sources().stream().filter(SourceState::hasSnapshots).count() * PER_SCAN;
        long added = backlog.changes().values().stream().mapToLong(source -> source.change().addedRows()).sum();
        return new Work(fixed + added + (long) ((full.read() - fixed) * share), 0, (long) (full.written() * share));
    }

    public static Estimate fullEstimate(Work work, RefreshHistory history)
    {
        return estimate(work.total(), pace(work.total(), history, true).orElse(DEFAULT_MILLIS_PER_WORK));
    }

    public static Estimate incrementalEstimate(Work work, Estimate full, RefreshHistory history)
    {
        double fullPace = (double) (full.millis() - FIXED_MILLIS) / Math.max(1, full.work());
        double saved = work.searched() * Math.max(0, fullPace - MAX_MILLIS_PER_SEARCHED_ROW);
        return estimate(work.total(), pace(work.total(), history, false).orElse(fullPace - saved / Math.max(1, work.total())));
    }

    private static Estimate estimate(long work, double millisPerWork)
    {
        return new Estimate(work, FIXED_MILLIS + (long) Math.ceil(work * millisPerWork));
    }

    /**
     * The best pace of the latest comparable refreshes: a slow one was more likely disturbed than a quick one lucky.
     */
    private static OptionalDouble pace(long work, RefreshHistory history, boolean full)
    {
        DoubleSummaryStatistics paces = history.refreshes().reversed().stream()
                .filter(past -> past.hasSucceeded() && !past.technique().equals(Optional.of(Technique.NO_OP)))
                .filter(past -> past.technique().equals(Optional.of(Technique.FULL_RECOMPUTE)) == full)
                .flatMapToDouble(past -> (full ? past.estimates().full() : past.estimates().incremental()).stream()
                        .filter(estimate -> estimate.work() > 0 && (full || areComparable(estimate.work(), work)))
                        .mapToDouble(estimate -> (double) variableMillis(past) / workDone(past, estimate)))
                .limit(REFRESHES_REMEMBERED)
                .summaryStatistics();
        return paces.getCount() == 0 ? OptionalDouble.empty() : OptionalDouble.of(paces.getMin() * (paces.getCount() == 1 ? WARM_SHARE_OF_FIRST_RUN : 1));
    }

    private static boolean areComparable(long work, long otherWork)
    {
        return work * COMPARABLE_FACTOR >= otherWork && work <= otherWork * COMPARABLE_FACTOR;
    }

    private static long variableMillis(RefreshRecord past)
    {
        return Math.max(FIXED_MILLIS / 10, past.elapsed().orElseThrow().toMillis() - FIXED_MILLIS);
    }

    // A first refresh cannot know how many rows it will write
    private static long workDone(RefreshRecord past, Estimate estimate)
    {
        boolean first = past.reasonCode().equals(Optional.of(ReasonCode.FIRST_REFRESH.name()));
        return estimate.work() + (first ? PER_WRITTEN_ROW * past.result().rowsInserted().orElse(0) : 0);
    }

    /**
     * @param searched the part of {@code read} that is only searched for a change's keys
     */
    public record Work(long read, long searched, long written)
    {
        public long total()
        {
            return read + written;
        }
    }
}
