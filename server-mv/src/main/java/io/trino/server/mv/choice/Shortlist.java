package io.trino.server.mv.choice;

import io.trino.server.mv.catalog.Candidate;
import io.trino.server.mv.catalog.PlannedView;
import io.trino.server.mv.catalog.PlannedViews;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.expression.Planning;
import io.trino.server.mv.shape.BaseScan;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

/**
 * The views that could answer a part of one query, and the scans that they could stand in for.
 */
public final class Shortlist
{
    private final Planning planning;
    private final ViewCatalogs catalogs;
    private final PlannedViews forms;
    private final Verdicts verdicts;
    private final List<BaseScan> scans = new ArrayList<>();
    private final Map<Candidate, List<PlannedView>> views = new LinkedHashMap<>();
    private final Map<BaseScan, OptionalLong> rows = new HashMap<>();

    public Shortlist(Planning planning, ViewCatalogs catalogs, PlannedViews forms, Verdicts verdicts)
    {
        this.planning = planning;
        this.catalogs = catalogs;
        this.forms = forms;
        this.verdicts = verdicts;
    }

    /**
     * Adds scans of the query, and returns the views that read their tables.
     */
    public List<Candidate> addScans(List<BaseScan> added)
    {
        scans.addAll(added);
        Map<String, List<BaseScan>> all = byCatalog(scans);
        return byCatalog(added).entrySet().stream()
                .flatMap(catalog -> catalogs.candidates(catalog.getValue(), requireNonNull(all.get(catalog.getKey()))).stream())
                .toList();
    }

    /**
     * Returns whether any of them is worth matching.
     */
    public boolean addViews(List<Candidate> candidates)
    {
        for (Candidate view : candidates) {
            if (view.rejection().isEmpty()) {
                verdicts.attempt(view, () -> forms.of(planning, catalogs, view)).ifPresent(found -> views.put(view, found));
            }
        }
        return candidates.stream().anyMatch(views::containsKey);
    }

    Map<Candidate, List<PlannedView>> views()
    {
        return views;
    }

    List<BaseScan> replaceableScans()
    {
        return scans.stream().filter(scan -> countRows(scan).isPresent()).toList();
    }

    long totalRows(BaseScan scan)
    {
        return countRows(scan).orElseThrow();
    }

    private OptionalLong countRows(BaseScan scan)
    {
        return rows.computeIfAbsent(scan, catalogs::totalRows);
    }

    private static Map<String, List<BaseScan>> byCatalog(List<BaseScan> scans)
    {
        return scans.stream().collect(groupingBy(scan -> scan.table().getCatalogName()));
    }
}
