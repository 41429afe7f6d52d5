package io.trino.plugin.icebergmv.schedule;

import com.google.common.collect.Collections2;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import com.google.common.graph.Traverser;
import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.trino.Engine;
import io.trino.plugin.icebergmv.trino.StoredQuery;
import io.trino.plugin.icebergmv.view.Bases;
import io.trino.plugin.icebergmv.view.Freshness;
import io.trino.plugin.icebergmv.view.FreshnessCheck;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceLookup;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.SchemaTableName;

import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * Which views read which, in one state of the catalog. It loads what it is asked about, and remembers it. Not thread safe.
 */
public final class ViewGraph
{
    private static final Logger log = Logger.get(ViewGraph.class);

    private final Engine engine;
    private final Predicate<CatalogSchemaTableName> isLocal;
    private final SourceLookup lookup;
    private final FreshnessCheck freshness;
    private final Map<SchemaTableName, Set<CatalogSchemaTableName>> named = new HashMap<>();
    private final Map<SchemaTableName, List<ViewEntry>> below = new HashMap<>();

    ViewGraph(Engine engine, Predicate<CatalogSchemaTableName> isLocal, SourceLookup lookup)
    {
        this.engine = engine;
        this.isLocal = isLocal;
        this.lookup = lookup;
        this.freshness = new FreshnessCheck(lookup);
    }

    /**
     * Whether the scheduler refreshes a view for the views that read it. Any other is a boundary, which they read as it stands.
     */
    public static boolean isPulled(ViewEntry entry)
    {
        return isRunByScheduler(entry) && entry.usable().definition().settings().targetLag().isPresent();
    }

    public static boolean isRunByScheduler(ViewEntry entry)
    {
        return entry instanceof MaterializedView view && view.definition().settings().isScheduled() && !view.definition().settings().refreshSuspended();
    }

    public boolean isLocal(CatalogSchemaTableName name)
    {
        return isLocal.test(name);
    }

    /**
     * What the text of a materialized or logical view names. Nothing for a table.
     */
    public Set<CatalogSchemaTableName> namedBy(SchemaTableName name)
    {
        return named.computeIfAbsent(name, _ -> queryOf(name).map(engine::namedRelations).orElse(Set.of()));
    }

    /**
     * The materialized views that a view reads, directly or through logical views.
     */
    public List<ViewEntry> below(ViewEntry entry)
    {
        return below.computeIfAbsent(entry.name(), _ -> entry instanceof MaterializedView view ? findBelow(view) : List.of());
    }

    /**
     * These views and those beneath them at any depth, each after those that it reads.
     */
    List<ViewEntry> inOrder(Collection<ViewEntry> views)
    {
        Traverser<SchemaTableName> reads = Traverser.forGraph(name -> Lists.transform(below(lookup.view(name).orElseThrow()), ViewEntry::name));
        return Streams.stream(reads.depthFirstPostOrder(Collections2.transform(views, ViewEntry::name)))
                .map(name -> lookup.view(name).orElseThrow())
                .collect(toImmutableList());
    }

    Optional<ViewEntry> view(SchemaTableName name)
    {
        return lookup.view(name);
    }

    Freshness freshness(ViewEntry view)
    {
        return freshness.of(view);
    }

    boolean isFresh(ViewEntry view)
    {
        return freshness(view).status() == Freshness.Status.FRESH;
    }

    /**
     * What a refresh of this view alone would mend. It does nothing for the staleness that the view has from those it reads.
     */
    Freshness ownFreshness(MaterializedView view)
    {
        return OutdatedRecord.consider(isFresh(view) ? Freshness.FRESH : freshness.apartFromUpstream(view), lookup, view);
    }

    /**
     * Whether the view's text names no view of any kind.
     */
    boolean readsOnlyTables(ViewEntry view)
    {
        return below(view).isEmpty() && localNames(view.name()).stream().allMatch(name -> namedBy(name).isEmpty());
    }

    /**
     * The tables whose latest rows a view reads, directly or through logical views.
     */
    Set<SchemaTableName> tablesOf(MaterializedView view)
    {
        List<SourceState> recorded = view.state().map(RefreshState::sources).orElse(List.of());
        Stream<SchemaTableName> names = isFresh(view)
                ? recorded.stream().filter(source -> source.kind() == SourceState.Kind.TABLE).map(SourceState::tableName)
                : Streams.stream(namesThroughLogicalViews(view)).filter(name -> lookup.view(name).isEmpty() && namedBy(name).isEmpty());
        return names.filter(name -> recorded.stream().noneMatch(source -> source.pinned() && source.tableName().equals(name))).collect(toImmutableSet());
    }

    Bases bases()
    {
        return new Bases(lookup);
    }

    private List<ViewEntry> findBelow(MaterializedView view)
    {
        List<SourceState> recorded = view.state().map(RefreshState::sources).orElse(List.of());
        Set<SchemaTableName> names = new LinkedHashSet<>();
        // A fresh view's record is true, and spares parsing its query. It also shows what lies behind another catalog's logical view
        boolean isFresh = isFresh(view);
        if (isFresh || recorded.stream().anyMatch(source -> source.kind() == SourceState.Kind.UNTRACKED)) {
            recorded.stream()
                    .filter(source -> source.kind() == SourceState.Kind.STORED_VIEW || source.kind() == SourceState.Kind.INLINED_VIEW)
                    .forEach(source -> names.add(source.tableName()));
        }
        if (!isFresh) {
            namesThroughLogicalViews(view).forEach(names::add);
        }
        return names.stream().filter(name -> !name.equals(view.name())).flatMap(name -> lookup.view(name).stream()).collect(toImmutableList());
    }

    private Iterable<SchemaTableName> namesThroughLogicalViews(MaterializedView view)
    {
        Traverser<SchemaTableName> reads = Traverser.forGraph(name -> lookup.view(name).isPresent() ? List.of() : localNames(name));
        return reads.breadthFirst(localNames(view.name()));
    }

    private List<SchemaTableName> localNames(SchemaTableName name)
    {
        return namedBy(name).stream().filter(isLocal).map(CatalogSchemaTableName::getSchemaTableName).collect(toImmutableList());
    }

    private Optional<StoredQuery> queryOf(SchemaTableName name)
    {
        Optional<ViewEntry> entry = lookup.view(name);
        if (entry.isPresent()) {
            return entry.get() instanceof MaterializedView view ? Optional.of(view.definition().query()) : Optional.empty();
        }
        return isKnownTable(name) ? Optional.empty() : lookup.logicalView(name).map(StoredQuery::of);
    }

    private boolean isKnownTable(SchemaTableName name)
    {
        try {
            return lookup.table(name).isPresent();
        }
        catch (RuntimeException e) {
            // The refresh that reads it records the error
            log.debug(e, "Cannot load %s", name);
            return false;
        }
    }
}
