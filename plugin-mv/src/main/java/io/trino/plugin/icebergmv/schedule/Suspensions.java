package io.trino.plugin.icebergmv.schedule;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import com.google.common.graph.Traverser;
import io.trino.plugin.icebergmv.view.GracePeriod;
import io.trino.plugin.icebergmv.view.MaterializedView;
import io.trino.plugin.icebergmv.view.ViewEntry;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;

import java.util.List;
import java.util.Optional;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

/**
 * A suspended view with a target lag still belongs to its graph, so the scheduler must not combine its rows with a later state of the same table.
 */
final class Suspensions
{
    private Suspensions() {}

    /**
     * A suspended view beneath, if refreshing this view and those that it pulls would mix two moments.
     */
    static Optional<SchemaTableName> holdingBack(MaterializedView view, ViewGraph graph, ConnectorSession session)
    {
        Traverser<SchemaTableName> pulls = Traverser.forGraph(
                name -> graph.below(graph.view(name).orElseThrow()).stream().filter(ViewGraph::isPulled).map(ViewEntry::name).toList());
        List<MaterializedView> refreshed = Streams.stream(pulls.breadthFirst(view.name())).map(name -> graph.view(name).orElseThrow().usable()).toList();
        List<MaterializedView> suspended = refreshed.stream()
                .flatMap(reader -> graph.below(reader).stream())
                .filter(Suspensions::isSuspendedMember)
                .map(ViewEntry::usable)
                .filter(lower -> lower.intactState().isPresent() && !new GracePeriod(session, lower, () -> graph.freshness(lower)).isInlined())
                .toList();
        return suspended.stream()
                .filter(lower -> !graph.isFresh(lower))
                .findFirst()
                .filter(_ -> !graph.bases().areConsistent(
                        Lists.transform(suspended, lower -> lower.state().orElseThrow()),
                        refreshed.stream().flatMap(reader -> graph.tablesOf(reader).stream()).collect(toImmutableSet())))
                .map(MaterializedView::name);
    }

    private static boolean isSuspendedMember(ViewEntry entry)
    {
        return entry instanceof MaterializedView view &&
                view.definition().settings().refreshSuspended() &&
                view.definition().settings().targetLag().isPresent();
    }
}
