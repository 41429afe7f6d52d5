package io.trino.plugin.icebergmv.rewrite;

import io.trino.plugin.icebergmv.maintain.InspectedQuery;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceState;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * All that decides what a view's query means, which leaves out the rows of its sources.
 */
final class QueryMeaning
{
    private QueryMeaning() {}

    /**
     * The same for two refreshes if the view's query meant the same in both.
     */
    static String version(RefreshState state)
    {
        return List.of(
                state.viewVersionId(),
                describe(state.sources(), state.context().routines()),
                new TreeMap<>(state.context().sessionValues()),
                RollingWindows.clockOf(state),
                state.contents().signatures()).toString();
    }

    static boolean isUnchanged(RefreshState state, InspectedQuery query)
    {
        return describe(state.sources(), state.context().routines()).equals(describe(query.sources(), query.analyzed().routines()));
    }

    private static String describe(List<SourceState> sources, Map<String, String> routines)
    {
        List<String> described = sources.stream()
                .map(source -> List.of(source.qualifiedName(), source.kind(), source.uuid(), source.versionId(), source.fields()).toString())
                .sorted()
                .toList();
        return described + new TreeMap<>(routines).toString();
    }
}
