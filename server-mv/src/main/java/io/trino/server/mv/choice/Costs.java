package io.trino.server.mv.choice;

import io.trino.server.mv.catalog.Candidate;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.catalog.ViewRows;
import io.trino.server.mv.expression.Facts;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.match.Match;
import io.trino.server.mv.match.Rejection;
import io.trino.server.mv.match.Site;
import io.trino.server.mv.shape.BaseScan;
import io.trino.server.mv.shape.Leaf;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import io.trino.sql.planner.Symbol;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.server.mv.match.Rejection.Code.BASE_TABLES_CHEAPER;
import static java.util.Objects.requireNonNull;

/**
 * Estimates, in rows read, what a match saves. The counts come from Iceberg's metadata, so they need no ANALYZE.
 */
final class Costs
{
    // Fewer rows than this cost nothing that could be measured
    private static final long FEW_ROWS = 100;
    // What one more scan costs, whatever it reads
    private static final long ROWS_PER_SCAN = 1_000;
    // A base table's rows are still to be joined and grouped
    private static final long BASE_ROW_WEIGHT = 2;

    private final Planning planning;
    private final ViewCatalogs catalogs;
    private final Map<BaseScan, Long> totalRows;

    Costs(Planning planning, ViewCatalogs catalogs, Map<BaseScan, Long> totalRows)
    {
        this.planning = planning;
        this.catalogs = catalogs;
        this.totalRows = totalRows;
    }

    static List<BaseScan> scansOf(Match match)
    {
        return match.covered().stream().flatMap(leaf -> leaf.scans().stream()).toList();
    }

    /**
     * What {@link #saving} is at most, known without loading the view.
     */
    long bestSaving(Candidate view, Match match)
    {
        return baseCost(match) - (view.rows() > FEW_ROWS && !match.filters().isEmpty() ? 0 : view.rows());
    }

    /**
     * @param sites those of the whole plan
     * @throws Rejection if the base tables are clearly cheaper
     */
    long saving(Candidate view, Match match, ViewRows rows, List<Site> sites)
    {
        long viewRows = viewRows(view, match, rows);
        long remainderRows = match.remainder().map(remainder -> new Facts(planning, remainder.predicates())).map(facts -> remainderRows(match, facts, sites)).orElse(0L);
        long read = viewRows + remainderRows;
        if (read > FEW_ROWS) {
            List<BaseScan> scans = scansOf(match);
            long baseRows = scans.stream().mapToLong(scan -> prunedRows(scan, sites, read)).sum();
            long tolerated = rows.caughtUp() ? baseRows : FEW_ROWS + BASE_ROW_WEIGHT * scans.size() * baseRows;
            if (read > tolerated && baseRows < scans.stream().mapToLong(this::totalRows).sum()) {
                throw BASE_TABLES_CHEAPER.because("The query's filter prunes the base tables to far fewer rows than the view. Partition the view as they are");
            }
        }
        return baseCost(match) - viewRows - (match.remainder().isPresent() ? BASE_ROW_WEIGHT * remainderRows + ROWS_PER_SCAN : 0);
    }

    private long baseCost(Match match)
    {
        return scansOf(match).stream().mapToLong(scan -> BASE_ROW_WEIGHT * totalRows(scan) + ROWS_PER_SCAN).sum();
    }

    private long viewRows(Candidate view, Match match, ViewRows rows)
    {
        if (!(rows instanceof ViewRows.Stored stored) || stored.cost() <= FEW_ROWS) {
            return rows.cost();
        }
        Facts facts = new Facts(planning, match.filters());
        Map<ColumnHandle, Domain> domains = new HashMap<>();
        for (int index = 0; index < match.columns().size(); index++) {
            Symbol column = match.columns().get(index);
            if (column.type().equals(stored.types().get(index))) {
                domains.put(stored.columns().get(index), facts.valuesOf(column.toSymbolReference()));
            }
        }
        return Math.min(stored.cost(), catalogs.rows(view.name(), stored.table(), TupleDomain.withColumnDomains(domains), stored.cost()).orElse(stored.cost()));
    }

    private long remainderRows(Match match, Facts facts, List<Site> sites)
    {
        return match.covered().stream()
                .mapToLong(leaf -> leaf.content() instanceof Leaf.Table(BaseScan scan)
                        ? prunedRows(scan, leaf, facts, Long.MAX_VALUE)
                        : leaf.scans().stream().mapToLong(scan -> prunedRows(scan, sites, Long.MAX_VALUE)).sum())
                .sum();
    }

    // The highest site that joins the table knows the most about the rows wanted from it
    private long prunedRows(BaseScan scan, List<Site> sites, long limit)
    {
        for (Site site : sites) {
            Optional<Leaf> leaf = site.block().leaves().stream().filter(candidate -> candidate.content().equals(new Leaf.Table(scan))).findFirst();
            if (leaf.isPresent()) {
                return prunedRows(scan, leaf.get(), site.facts().get(), limit);
            }
        }
        return totalRows(scan);
    }

    private long prunedRows(BaseScan scan, Leaf leaf, Facts facts, long limit)
    {
        Map<ColumnHandle, Domain> domains = new HashMap<>();
        leaf.columns().forEach((symbol, column) -> domains.put(scan.node().getAssignments().get(symbol), facts.valuesOf(column.toSymbolReference())));
        return catalogs.rows(scan.table(), scan.node().getTable(), TupleDomain.withColumnDomains(domains), limit).orElseThrow();
    }

    private long totalRows(BaseScan scan)
    {
        return requireNonNull(totalRows.get(scan));
    }
}
