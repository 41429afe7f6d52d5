package io.trino.server.mv.choice;

import com.google.common.base.Stopwatch;
import com.google.common.base.Ticker;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import com.google.common.collect.Sets;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.catalog.Candidate;
import io.trino.server.mv.catalog.KnownCatalogs;
import io.trino.server.mv.catalog.PlannedViews;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.catalog.ViewPreparer;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.screen.Fit;
import io.trino.server.mv.screen.ViewProfile;
import io.trino.server.mv.shape.BaseScan;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.sql.planner.plan.TableScanNode;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.Comparators.least;
import static io.trino.plugin.icebergmv.common.reason.Rejection.Code.NOT_PREPARED;
import static io.trino.server.mv.catalog.ViewPreparer.FEW_VIEWS;
import static java.util.Comparator.comparing;

/**
 * The views that could answer a part of one query, and the scans that they could stand in for.
 */
public final class Shortlist
{
    // A query that has found no view goes on preparing them for this long
    private static final Duration PREPARATION_TIME = Duration.ofMillis(500);
    private static final int PREPARED_AT_ONCE = 2;

    private final Planning planning;
    private final ViewCatalogs catalogs;
    private final KnownCatalogs knownCatalogs;
    private final PlannedViews plannedViews;
    private final ViewPreparer preparer;
    private final Verdicts verdicts;
    private final Stopwatch preparation;
    private final ListMultimap<String, TableScanNode> scansByCatalog = MultimapBuilder.linkedHashKeys().arrayListValues().build();
    private final Map<TableScanNode, Optional<BaseScan>> resolved = new HashMap<>();
    private final Map<CatalogSchemaTableName, Prospect> views = new LinkedHashMap<>();
    private final Map<CatalogSchemaTableName, Unprepared> unprepared = new LinkedHashMap<>();
    private int preparedHere;

    public Shortlist(
            Planning planning,
            ViewCatalogs catalogs,
            KnownCatalogs knownCatalogs,
            PlannedViews plannedViews,
            ViewPreparer preparer,
            Ticker ticker,
            Verdicts verdicts)
    {
        this.planning = planning;
        this.catalogs = catalogs;
        this.knownCatalogs = knownCatalogs;
        this.plannedViews = plannedViews;
        this.preparer = preparer;
        this.verdicts = verdicts;
        this.preparation = Stopwatch.createUnstarted(ticker);
    }

    /**
     * Adds scans of the query, and returns the views that read their tables.
     */
    public List<Candidate> addScans(List<TableScanNode> scans)
    {
        ListMultimap<String, TableScanNode> added = MultimapBuilder.linkedHashKeys().arrayListValues().build();
        scans.forEach(scan -> knownCatalogs.homeOf(catalogs, scan).ifPresent(catalog -> added.put(catalog, scan)));
        scansByCatalog.putAll(added);
        List<Candidate> candidates = new ArrayList<>();
        added.keySet().forEach(catalog -> candidates.addAll(catalogs.candidates(catalog, added.get(catalog), scansByCatalog.get(catalog))));
        return candidates;
    }

    /**
     * Returns whether any of them is worth matching.
     */
    public boolean addViews(List<Candidate> candidates)
    {
        List<Candidate> missing = new ArrayList<>();
        for (Candidate view : candidates) {
            if (view.rejection().isEmpty()) {
                plannedViews.find(view).ifPresentOrElse(prepared -> views.put(view.name(), new Prospect(view, prepared)), () -> missing.add(view));
            }
        }
        missing.forEach(missing.size() <= FEW_VIEWS ? this::prepare : this::postpone);
        return candidates.stream().anyMatch(view -> views.containsKey(view.name()) || unprepared.containsKey(view.name()));
    }

    Collection<Prospect> views()
    {
        return views.values();
    }

    List<BaseScan> replaceableScans()
    {
        return scansByCatalog.entries().stream()
                .flatMap(scan -> resolved.computeIfAbsent(scan.getValue(), node -> catalogs.resolve(scan.getKey(), node)).stream())
                .toList();
    }

    boolean hasUnprepared()
    {
        return !unprepared.isEmpty();
    }

    /**
     * Prepares the few views that look most like the query, if it can still afford to. Returns whether it has tried any.
     */
    boolean prepareLikeliest(List<Site> sites, Set<String> literals)
    {
        if (preparedHere >= FEW_VIEWS && preparation.elapsed().compareTo(PREPARATION_TIME) > 0) {
            return false;
        }
        List<Unprepared> likeliest = unprepared.values().stream()
                .filter(view -> sites.stream().anyMatch(site -> site.fit(view.profile()) instanceof Fit.Possible))
                .collect(least(PREPARED_AT_ONCE, comparing((Unprepared view) -> view.candidate().seemsBehind())
                        .thenComparingInt(view -> -Sets.intersection(view.literals(), literals).size())
                        .thenComparingInt(view -> view.literals().size())
                        .thenComparingLong(view -> view.candidate().rows())));
        preparation.start();
        for (Unprepared view : likeliest) {
            unprepared.remove(view.candidate().name());
            prepare(view.candidate());
            preparedHere++;
        }
        preparation.stop();
        return !likeliest.isEmpty();
    }

    void reportUnprepared()
    {
        Rejection rejection = NOT_PREPARED.because("The view is one of many that are still being prepared in the background");
        unprepared.values().forEach(view -> verdicts.passOver(view.candidate(), rejection));
    }

    private void prepare(Candidate view)
    {
        verdicts.attempt(view, () -> plannedViews.prepare(planning, catalogs, view))
                .ifPresent(prepared -> views.put(view.name(), new Prospect(view, prepared)));
    }

    private void postpone(Candidate view)
    {
        Optional<Rejection> rejection = preparer.recentRejection(view);
        if (rejection.isPresent()) {
            verdicts.reject(view, rejection.get());
            return;
        }
        preparer.prepareSoon(view);
        verdicts.attempt(view, () -> catalogs.outline(view)).ifPresent(outline -> {
            Map<String, Set<String>> columns = new HashMap<>();
            outline.columns().forEach((uuid, names) -> columns.put(ViewCatalogs.tableId(view.name().getCatalogName(), uuid), names));
            unprepared.put(view.name(), new Unprepared(view, ViewProfile.of(columns), outline.literals()));
        });
    }

    private record Unprepared(Candidate candidate, ViewProfile profile, Set<String> literals) {}
}
