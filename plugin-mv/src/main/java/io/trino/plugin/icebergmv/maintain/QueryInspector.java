package io.trino.plugin.icebergmv.maintain;

import com.google.inject.Inject;
import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.algebra.Relation;
import io.trino.plugin.icebergmv.catalog.CatalogAliases;
import io.trino.plugin.icebergmv.catalog.ViewCatalog;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.common.reason.ReasonCode;
import io.trino.plugin.icebergmv.incremental.Inputs;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.SourceFacts;
import io.trino.plugin.icebergmv.incremental.StateChoice;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.Phases;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.plugin.icebergmv.view.ViewDefinition;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.type.TypeManager;

import java.util.ArrayList;
import java.util.List;
import java.util.Map.Entry;
import java.util.Optional;
import java.util.Set;

import static io.trino.plugin.icebergmv.trino.Phases.Phase.INSPECT;

/**
 * Has Trino analyze a query as its owner, and finds the state of each source.
 */
public final class QueryInspector
{
    private final Engine engine;
    private final CatalogAliases aliases;
    private final TypeManager typeManager;
    private final Phases phases;

    @Inject
    public QueryInspector(Engine engine, CatalogAliases aliases, TypeManager typeManager, Phases phases)
    {
        this.engine = engine;
        this.aliases = aliases;
        this.typeManager = typeManager;
        this.phases = phases;
    }

    public InspectedView inspect(ConnectorSession session, ViewCatalog catalog, MaterializedView view)
    {
        ViewDefinition definition = view.definition();
        Optional<StateChoice> recorded = view.state()
                .map(RefreshState::contents)
                .filter(RefreshState.Contents::canBeMergedInto)
                .map(contents -> StateChoice.asRecorded(contents.keptState()));
        InspectedQuery query = phases.trace(INSPECT, view.name(), () -> inspect(session, catalog, definition.query(), aliases.forView(view), recorded));
        return new InspectedView(session, catalog, view, query, definition.columnTypes(typeManager), phases);
    }

    public InspectedQuery inspect(ConnectorSession session, ViewCatalog catalog, StoredQuery query)
    {
        return inspect(session, catalog, query, aliases.configured(), Optional.empty());
    }

    private InspectedQuery inspect(ConnectorSession session, ViewCatalog catalog, StoredQuery query, Set<String> otherNames, Optional<StateChoice> recorded)
    {
        AnalyzedQuery analyzed = engine.analyze(session, query);
        List<SourceState> sources = new ArrayList<>();
        Optional<Reason> opaque = Optional.empty();
        for (AnalyzedQuery.Source source : analyzed.sources()) {
            boolean isReachable = catalog.contains(source.name()) || otherNames.contains(source.name().getCatalogName());
            SourceState state = isReachable ? stateOf(session, catalog, source) : SourceState.untracked(source.name());
            sources.add(state);
            opaque = opaque.or(source::restriction).or(() -> whyUntracked(catalog, source, state));
        }
        Optional<Reason> opaqueSource = opaque;
        Outcome<Maintenance> maintenance = switch (analyzed.plan()) {
            case Outcome.Blocked(Reason reason) -> new Outcome.Blocked<>(reason);
            case Outcome.Possible(Relation plan) -> opaqueSource.<Outcome<Maintenance>>map(Outcome.Blocked::new)
                    .orElseGet(() -> rulesFor(plan, recorded, TableFacts.of(session, catalog)));
        };
        if (analyzed.sources().stream().anyMatch(source -> source.columns().contains(Inputs.SIGN))) {
            maintenance = new Outcome.Blocked<>(new Reason(
                    ReasonCode.UNSUPPORTED_CONSTRUCT,
                    "The query reads a column named %s, which is reserved".formatted(Inputs.SIGN),
                    "Rename the column"));
        }
        boolean readsIndirectly = sources.stream()
                .anyMatch(source -> source.kind() == SourceState.Kind.LOGICAL_VIEW || !catalog.contains(source.qualifiedName()));
        if (readsIndirectly && maintenance instanceof Outcome.Possible(Maintenance rules)) {
            maintenance = checkDirectAccess(session, catalog, query, rules);
        }
        return new InspectedQuery(analyzed, List.copyOf(sources), analyzed.volatility().or(() -> opaqueSource), maintenance);
    }

    /**
     * Those that the view was stored by, if the query still has them, and else those that a full refresh would store it by.
     */
    private static Outcome<Maintenance> rulesFor(Relation plan, Optional<StateChoice> recorded, SourceFacts facts)
    {
        return recorded.map(choice -> Maintenance.of(plan, choice))
                .filter(Outcome.Possible.class::isInstance)
                .orElseGet(() -> Maintenance.of(plan, StateChoice.whatPays(facts, Set.of())));
    }

    // The rules name the tables under a logical view, which the view's own definer may be the only one to see whole
    private static Outcome<Maintenance> checkDirectAccess(ConnectorSession session, ViewCatalog catalog, StoredQuery query, Maintenance rules)
    {
        for (Entry<CatalogSchemaTableName, Set<String>> scan : rules.scannedColumns().entrySet()) {
            if (!catalog.ownerMayRead(session, query, scan.getKey(), scan.getValue())) {
                return new Outcome.Blocked<>(new Reason(
                        ReasonCode.ACCESS_POLICY,
                        "The owner can read a table in full only through a logical view",
                        "Let the owner select from the tables under the query's views, with no row filter or mask"));
            }
            // The changes of a table named through an alias are read under its name in this catalog
            CatalogSchemaTableName local = catalog.qualified(scan.getKey().getSchemaTableName());
            if (!local.equals(scan.getKey()) && !catalog.ownerMayRead(session, query, local, scan.getValue())) {
                return new Outcome.Blocked<>(new Reason(
                        ReasonCode.ACCESS_POLICY,
                        "The owner can read %s in full, but not the same table as %s".formatted(scan.getKey(), local),
                        "Let the owner select from it under both names, with no row filter or mask"));
            }
        }
        return new Outcome.Possible<>(rules);
    }

    private SourceState stateOf(ConnectorSession session, ViewCatalog catalog, AnalyzedQuery.Source source)
    {
        CatalogSchemaTableName name = source.name();
        boolean isPinned = source.pinnedSnapshotId().isPresent() && source.kind() == AnalyzedQuery.Kind.TABLE && catalog.contains(name);
        if (source.versioned() && !isPinned) {
            return SourceState.untracked(name);
        }
        SchemaTableName table = name.getSchemaTableName();
        Optional<SourceState> state = switch (source.kind()) {
            // A hidden column such as "$path" changes with compaction
            case TABLE -> catalog.table(session, table)
                    .map(found -> found.operations().current())
                    .flatMap(found -> isPinned
                            ? SourceState.ofPinnedTable(name, found, source.columns(), source.pinnedSnapshotId().getAsLong())
                            : Optional.of(SourceState.ofTable(name, found, source.columns())))
                    .filter(found -> found.fields().size() >= source.columns().size());
            case LOGICAL_VIEW -> catalog.trinoCatalog().getView(session, table).map(view -> SourceState.ofLogicalView(name, view));
            case STORED_VIEW -> catalog.find(session, table).map(view -> SourceState.ofStoredView(name, view.usable()));
            case INLINED_VIEW -> catalog.find(session, table).map(view -> SourceState.ofInlinedView(name, view.usable()));
        };
        return state.flatMap(found -> catalog.contains(name) ? Optional.of(found) : aliases.confirm(session, catalog, found))
                .orElseGet(() -> SourceState.untracked(name));
    }

    private Optional<Reason> whyUntracked(ViewCatalog catalog, AnalyzedQuery.Source source, SourceState state)
    {
        if (state.kind() != SourceState.Kind.UNTRACKED) {
            return Optional.empty();
        }
        if (aliases.contains(source.name()) && !source.versioned()) {
            return Optional.of(new Reason(
                    ReasonCode.FOREIGN_SOURCE,
                    "Source %s is not the same table or logical view as that of catalog %s, so its changes cannot be tracked"
                            .formatted(source.name(), catalog.name()),
                    "Name materialized views through this catalog, and list in mv.catalog-aliases only catalogs that hold the same tables"));
        }
        if (!catalog.contains(source.name()) && !source.versioned()) {
            return Optional.of(new Reason(
                    ReasonCode.FOREIGN_SOURCE,
                    "Source %s is in another catalog, so its changes cannot be tracked".formatted(source.name()),
                    "Read only tables of catalog %s, or list the other in mv.catalog-aliases if it holds the same tables".formatted(catalog.name())));
        }
        return Optional.of(new Reason(
                ReasonCode.FOREIGN_SOURCE,
                "Source %s is not read as the current rows of an Iceberg table, so its changes cannot be tracked".formatted(source.name()),
                "Read no metadata table, hidden column, earlier version or view of another connector"));
    }
}
