package io.trino.server.mv.advisor;

import io.trino.plugin.icebergmv.common.protocol.JoinUse;
import io.trino.plugin.icebergmv.common.reason.Rejection;
import io.trino.server.mv.catalog.Candidate;
import io.trino.server.mv.catalog.PlannedViews;
import io.trino.server.mv.catalog.PreparedView;
import io.trino.server.mv.catalog.SqlPlanner;
import io.trino.server.mv.catalog.ViewCatalogs;
import io.trino.server.mv.choice.DryRun;
import io.trino.server.mv.expression.Planning;
import io.trino.spi.TrinoException;
import io.trino.spi.connector.CatalogSchemaTableName;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Holds views against the shapes of queries with the real matcher, for one round of advice.
 */
final class Rehearsal
{
    private final Planning planning;
    private final ViewCatalogs catalogs;
    private final SqlPlanner planner;
    private final PlannedViews plannedViews;
    private final Map<String, DryRun> probes = new HashMap<>();
    private final Set<CatalogSchemaTableName> tablesOfBrokenJoins = new HashSet<>();

    Rehearsal(Planning planning, ViewCatalogs catalogs, SqlPlanner planner, PlannedViews plannedViews)
    {
        this.planning = planning;
        this.catalogs = catalogs;
        this.planner = planner;
        this.plannedViews = plannedViews;
    }

    /**
     * The views that read its tables, and that rewrite may use.
     */
    List<Candidate> existingViews(Family family)
    {
        return probe(family).candidates().stream().filter(view -> view.rejection().isEmpty()).toList();
    }

    boolean answers(Candidate view, Family family)
    {
        try {
            List<JoinUse> unproved = probe(family).unprovedJoins(view, plannedViews.prepare(planning, catalogs, view));
            unproved.stream()
                    .flatMap(join -> Stream.of(join.from(), join.to()))
                    .forEach(side -> tablesOfBrokenJoins.add(new CatalogSchemaTableName(view.name().getCatalogName(), side.table())));
            return unproved.isEmpty();
        }
        catch (Rejection | TrinoException _) {
            return false;
        }
    }

    /**
     * Of the joins that have kept a view from answering in this round.
     */
    Set<CatalogSchemaTableName> tablesOfBrokenJoins()
    {
        return tablesOfBrokenJoins;
    }

    /**
     * @throws Rejection unless the view would refresh incrementally, and answer them all
     */
    void check(Design design, List<Family> families)
    {
        CatalogSchemaTableName name = design.star().fact().table();
        Candidate view = new Candidate(name, "", "", 0, false, false, Optional.empty());
        PreparedView prepared = plannedViews.planAll(planning, catalogs, view, catalogs.propose(name.getCatalogName(), design.query()));
        families.forEach(family -> probe(family).check(view, prepared));
    }

    private DryRun probe(Family family)
    {
        return probes.computeIfAbsent(family.probe(), sql -> new DryRun(planning, planner, catalogs, family.star().fact().table().getCatalogName(), sql));
    }
}
