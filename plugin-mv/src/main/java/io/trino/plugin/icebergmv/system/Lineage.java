package io.trino.plugin.icebergmv.system;

import com.google.common.collect.Sets;
import io.airlift.log.Logger;
import io.trino.plugin.icebergmv.catalog.ViewSurvey;
import io.trino.plugin.icebergmv.schedule.ViewGraph;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.CatalogSchemaTableName;
import io.trino.spi.connector.SchemaTableName;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * What lies beneath views, as far as one user may know it: what a view reads is shown only to those who can see the view.
 */
final class Lineage
{
    private static final Logger log = Logger.get(Lineage.class);

    private final ViewSurvey survey;
    private final ViewGraph graph;
    private final Predicate<SchemaTableName> maySee;
    private final Map<SchemaTableName, Boolean> visible = new HashMap<>();

    Lineage(ViewSurvey survey, ViewGraph graph, Predicate<SchemaTableName> maySee)
    {
        this.survey = survey;
        this.graph = graph;
        this.maySee = maySee;
    }

    boolean isVisible(SchemaTableName name)
    {
        return visible.computeIfAbsent(name, maySee::test);
    }

    boolean isLocal(CatalogSchemaTableName name)
    {
        return graph.isLocal(name);
    }

    /**
     * The materialized views that a view's query reads now, directly or through logical views.
     */
    List<ViewEntry> viewsBelow(ViewEntry view)
    {
        return orElse(List.<ViewEntry>of(), () -> graph.below(view)).stream().filter(lower -> isVisible(lower.name())).collect(toImmutableList());
    }

    /**
     * Each name in the view's query, and in those of the views beneath it, nearest first.
     */
    List<Edge> edges(SchemaTableName view)
    {
        return edges(view, this::isVisible);
    }

    /**
     * The same down to the first materialized views, which is what {@code mv_sources} shows to anyone who can see the view.
     */
    List<Edge> ownEdges(SchemaTableName view)
    {
        return edges(view, name -> survey.view(name).isEmpty());
    }

    /**
     * Empty unless it is a table or a view of this connector's.
     */
    Optional<SourceType> typeOf(SchemaTableName name)
    {
        return orElse(Optional.of(SourceType.TABLE), () -> survey.view(name).map(_ -> SourceType.MATERIALIZED_VIEW)
                .or(() -> survey.table(name).map(_ -> SourceType.TABLE))
                .or(() -> survey.logicalView(name).map(_ -> SourceType.LOGICAL_VIEW)));
    }

    private List<Edge> edges(SchemaTableName view, Predicate<SchemaTableName> isFollowed)
    {
        List<Edge> edges = new ArrayList<>();
        Set<SchemaTableName> seen = Sets.newHashSet(view);
        List<SchemaTableName> readers = List.of(view);
        for (int depth = 1; !readers.isEmpty(); depth++) {
            List<SchemaTableName> next = new ArrayList<>();
            for (SchemaTableName reader : readers) {
                for (CatalogSchemaTableName source : orElse(Set.<CatalogSchemaTableName>of(), () -> graph.namedBy(reader))) {
                    edges.add(new Edge(depth, reader, source));
                    SchemaTableName name = source.getSchemaTableName();
                    if (isLocal(source) && seen.add(name) && orElse(false, () -> isFollowed.test(name))) {
                        next.add(name);
                    }
                }
            }
            readers = next;
        }
        return edges;
    }

    // What one view reads must not fail a report on all
    static <T> T orElse(T fallback, Supplier<T> lookup)
    {
        try {
            return lookup.get();
        }
        catch (RuntimeException e) {
            log.debug(e, "Cannot tell what a view reads");
            return fallback;
        }
    }

    record Edge(long depth, SchemaTableName reader, CatalogSchemaTableName source) {}

    enum SourceType
    {
        TABLE,
        LOGICAL_VIEW,
        MATERIALIZED_VIEW,
        UNTRACKED,
    }
}
