package io.trino.server.mv.choice;

import com.google.common.collect.Maps;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.catalog.Candidate;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.catalog.ViewRows;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.Match;
import io.trino.server.mv.match.Subplan;
import io.trino.server.mv.shape.BaseScan;
import io.trino.server.mv.shape.Leaf;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static io.trino.plugin.icebergmv.common.cost.WorkUnits.PER_BASE_ROW;
import static io.trino.plugin.icebergmv.common.cost.WorkUnits.PER_CATCH_UP;
import static io.trino.plugin.icebergmv.common.cost.WorkUnits.PER_SCAN;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.BASE_TABLES_CHEAPER;
import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

/**
 * Estimates the work that a match saves. Every match reads its view, so that one scan is left out.
 * The counts come from Iceberg's metadata, so they need no ANALYZE.
 */
final class Costs
{
    // Fewer rows than this cost nothing that could be measured
    private static final long FEW_ROWS = 100;

    private final Planning planning;
    private final ViewCatalogs catalogs;

    Costs(Planning planning, ViewCatalogs catalogs)
    {
        this.planning = planning;
        this.catalogs = catalogs;
    }

    static List<BaseScan> scansOf(Match match)
    {
        return match.covered().stream().flatMap(leaf -> leaf.scans().stream()).toList();
    }

    /**
     * What {@link #saving} is expected to be at most, without matching the view.
     *
     * @param isNarrow whether some rows seem to be left for the base tables
     */
    static long bestSaving(Candidate view, Set<String> tableIds, Subplan subplan, boolean isNarrow)
    {
        long saving = 0;
        for (Leaf leaf : subplan.block().leaves()) {
            for (BaseScan scan : leaf.scans()) {
                saving += tableIds.contains(scan.tableId()) ? baseCost(scan) : 0;
            }
        }
        return saving - fewestRows(view, !subplan.block().predicates().isEmpty()) - (isNarrow ? PER_SCAN : 0) - (view.seemsBehind() ? PER_CATCH_UP : 0);
    }

    /**
     * What {@link #saving} is at most, known without loading the view.
     */
    long bestSaving(Candidate view, Match match)
    {
        return baseCost(match) - fewestRows(view, !match.read().filters().isEmpty()) - furtherScans(match);
    }

    /**
     * @param valueRows those of the stores of distinct values that are read beside the view's
     * @param subplans those of the whole plan
     * @throws Rejection if the base tables are clearly cheaper
     */
    long saving(Candidate view, Match match, ViewRows rows, long valueRows, List<Subplan> subplans)
    {
        // A further store is a further scan, so it has to save something that could be measured
        if (valueRows > 0 && valueRows + FEW_ROWS > PER_BASE_ROW * scansOf(match).stream().mapToLong(BaseScan::rows).sum()) {
            throw BASE_TABLES_CHEAPER.because("Reading the distinct values that the view stores would save nothing over reading the base tables");
        }
        long viewRows = viewRows(view, match, rows) + valueRows;
        long remainderRows = match.read().remainder()
                .map(remainder -> new Facts(planning, remainder.predicates()))
                .map(facts -> remainderRows(match, facts, subplans))
                .orElse(0L);
        long read = viewRows + remainderRows;
        if (read > FEW_ROWS && isPrunedBelow(scansOf(match), subplans, read, rows instanceof ViewRows.CaughtUp)) {
            throw BASE_TABLES_CHEAPER.because(rows instanceof ViewRows.CaughtUp
                    ? "The query's filter prunes the base tables to less work than combining the view with its pending changes. Refresh the view"
                    : "The query's filter prunes the base tables to far fewer rows than the view. Partition the view as they are");
        }
        return baseCost(match) - viewRows - PER_BASE_ROW * remainderRows - furtherScans(match);
    }

    // Counting a filtered table reads its manifests, so those come last, and often need not be counted at all
    private boolean isPrunedBelow(List<BaseScan> scans, List<Subplan> subplans, long viewRows, boolean caughtUp)
    {
        Map<BaseScan, TupleDomain<ColumnHandle>> filters = Maps.toMap(scans, scan -> filterOn(scan, subplans));
        long baseRows = 0;
        for (BaseScan scan : scans.stream().sorted(comparing(table -> !requireNonNull(filters.get(table)).isAll())).toList()) {
            baseRows += prunedRows(scan, requireNonNull(filters.get(scan)), viewRows);
            if (viewRows <= (caughtUp ? baseRows : FEW_ROWS + PER_BASE_ROW * scans.size() * baseRows)) {
                return false;
            }
        }
        return baseRows < scans.stream().mapToLong(BaseScan::rows).sum();
    }

    private static long furtherScans(Match match)
    {
        return match.read().remainder().isPresent() ? PER_SCAN * scansOf(match).size() : 0;
    }

    private static long fewestRows(Candidate view, boolean isFiltered)
    {
        return isFiltered && view.isPrunable() && view.rows() > FEW_ROWS ? 0 : view.rows();
    }

    private static long baseCost(Match match)
    {
        return scansOf(match).stream().mapToLong(Costs::baseCost).sum();
    }

    private static long baseCost(BaseScan scan)
    {
        return PER_BASE_ROW * scan.rows() + PER_SCAN;
    }

    private long viewRows(Candidate view, Match match, ViewRows rows)
    {
        if (!(rows instanceof ViewRows.Stored stored) || stored.cost() <= FEW_ROWS || match.read().filters().isEmpty()) {
            return rows.cost();
        }
        Facts facts = new Facts(planning, match.read().filters());
        Map<ColumnHandle, Domain> domains = new HashMap<>();
        match.read().columns().forEach((position, column) -> {
            // The columns after the view's own come from its stores of distinct values
            if (position < stored.types().size() && column.type().equals(stored.types().get(position))) {
                domains.put(stored.columns().get(position), facts.valuesOf(column.toSymbolReference()));
            }
        });
        return Math.min(stored.cost(), catalogs.rows(view.name(), stored.table(), TupleDomain.withColumnDomains(domains), stored.cost()).orElse(stored.cost()));
    }

    private long remainderRows(Match match, Facts facts, List<Subplan> subplans)
    {
        long rows = 0;
        for (Leaf leaf : match.covered()) {
            for (BaseScan scan : leaf.scans()) {
                TupleDomain<ColumnHandle> filter = leaf.content() instanceof Leaf.Table ? filterOn(scan, leaf, facts) : filterOn(scan, subplans);
                rows += prunedRows(scan, filter, Long.MAX_VALUE);
            }
        }
        return rows;
    }

    // The highest subplan that joins the table knows the most about the rows wanted from it
    private static TupleDomain<ColumnHandle> filterOn(BaseScan scan, List<Subplan> subplans)
    {
        for (Subplan subplan : subplans) {
            Optional<Leaf> leaf = subplan.block().leaves().stream().filter(candidate -> candidate.content().equals(new Leaf.Table(scan))).findFirst();
            if (leaf.isPresent()) {
                return filterOn(scan, leaf.get(), subplan.facts().get());
            }
        }
        return TupleDomain.all();
    }

    private static TupleDomain<ColumnHandle> filterOn(BaseScan scan, Leaf leaf, Facts facts)
    {
        Map<ColumnHandle, Domain> domains = new HashMap<>();
        leaf.columns().forEach((symbol, column) -> domains.put(scan.inCatalog().getAssignments().get(symbol), facts.valuesOf(column.toSymbolReference())));
        return TupleDomain.withColumnDomains(domains);
    }

    private long prunedRows(BaseScan scan, TupleDomain<ColumnHandle> filter, long limit)
    {
        return filter.isAll() ? scan.rows() : catalogs.rows(scan.table(), scan.inCatalog().getTable(), filter, limit).orElseThrow();
    }
}
