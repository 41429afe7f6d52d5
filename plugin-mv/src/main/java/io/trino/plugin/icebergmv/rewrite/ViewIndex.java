package io.trino.plugin.icebergmv.rewrite;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Sets;
import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.catalog.ViewDirectory.KnownView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.connector.SchemaTableName;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

import static java.util.Comparator.comparing;
import static java.util.Locale.ENGLISH;

/**
 * Finds the views that read a table, under any name, in a time that does not grow with the number of other views.
 */
final class ViewIndex
{
    private static final Splitter WORDS = Splitter.on(CharMatcher.forPredicate(character -> !Character.isLetterOrDigit(character) && character != '_'))
            .omitEmptyStrings();
    private static final Comparator<SchemaTableName> BY_NAME = comparing(SchemaTableName::getSchemaName).thenComparing(SchemaTableName::getTableName);

    private final ViewDirectory directory;
    private volatile Index index = new Index(-1, Map.of(), ImmutableListMultimap.of(), ImmutableListMultimap.of(), ImmutableListMultimap.of());

    /**
     * A view with what every query would otherwise work out again.
     *
     * @param sources those that it scans
     * @param version empty text unless it has been refreshed
     */
    record IndexedView(KnownView view, List<SourceState> sources, String version)
    {
        static IndexedView of(KnownView view)
        {
            return new IndexedView(
                    view,
                    view.state().map(state -> scannedSources(state).toList()).orElse(List.of()),
                    view.state().map(QueryMeaning::version).orElse(""));
        }

        SchemaTableName name()
        {
            return view.name();
        }
    }

    /**
     * @param unrefreshed no sources are on record for these, so they go by the words of their query; they are found only to be reported
     */
    private record Index(
            long version,
            Map<SchemaTableName, IndexedView> views,
            ListMultimap<SchemaTableName, IndexedView> bySourceName,
            ListMultimap<String, IndexedView> bySourceUuid,
            ListMultimap<String, IndexedView> unrefreshed) {}

    @Inject
    ViewIndex(ViewDirectory directory)
    {
        this.directory = directory;
    }

    List<IndexedView> readersOf(List<QueryTable> tables)
    {
        Index current = current();
        List<IndexedView> readers = new ArrayList<>();
        for (QueryTable table : tables) {
            readers.addAll(current.bySourceName().get(table.name()));
            table.uuid().ifPresent(uuid -> readers.addAll(current.bySourceUuid().get(uuid)));
            current.unrefreshed().get(table.name().getTableName()).stream().filter(reader -> namesSchema(reader.view(), table.name())).forEach(readers::add);
        }
        return distinctByName(readers);
    }

    /**
     * The readers of each table that has more than so many.
     */
    List<IndexedView> crowds(int views)
    {
        return distinctByName(current().bySourceUuid().asMap().values().stream()
                .filter(readers -> readers.size() > views)
                .flatMap(Collection::stream)
                .toList());
    }

    static Stream<SourceState> scannedSources(RefreshState state)
    {
        return state.sources().stream().filter(source -> source.hasSnapshots() || source.kind() == SourceState.Kind.UNTRACKED);
    }

    private static List<IndexedView> distinctByName(List<IndexedView> views)
    {
        Set<IndexedView> seen = Sets.newIdentityHashSet();
        return views.stream().filter(seen::add).sorted(comparing(IndexedView::name, BY_NAME)).toList();
    }

    private Index current()
    {
        Index known = index;
        long version = directory.version();
        if (known.version() == version) {
            return known;
        }
        Map<SchemaTableName, IndexedView> views = new HashMap<>();
        ImmutableListMultimap.Builder<SchemaTableName, IndexedView> bySourceName = ImmutableListMultimap.builder();
        ImmutableListMultimap.Builder<String, IndexedView> bySourceUuid = ImmutableListMultimap.builder();
        ImmutableListMultimap.Builder<String, IndexedView> unrefreshed = ImmutableListMultimap.builder();
        for (KnownView view : ImmutableSortedMap.copyOf(directory.views(), BY_NAME).values()) {
            IndexedView earlier = known.views().get(view.name());
            IndexedView indexed = earlier != null && earlier.view().equals(view) ? earlier : IndexedView.of(view);
            views.put(view.name(), indexed);
            for (SourceState source : indexed.sources()) {
                bySourceName.put(source.tableName(), indexed);
                source.uuid().ifPresent(uuid -> bySourceUuid.put(uuid, indexed));
            }
            if (view.state().isEmpty()) {
                words(view).forEach(word -> unrefreshed.put(word, indexed));
            }
        }
        Index rebuilt = new Index(version, views, bySourceName.build(), bySourceUuid.build(), unrefreshed.build());
        index = rebuilt;
        return rebuilt;
    }

    private static boolean namesSchema(KnownView view, SchemaTableName table)
    {
        return view.definition().text().schema().filter(table.getSchemaName()::equalsIgnoreCase).isPresent() || words(view).contains(table.getSchemaName());
    }

    private static Set<String> words(KnownView view)
    {
        return ImmutableSet.copyOf(WORDS.split(view.definition().text().sql().toLowerCase(ENGLISH)));
    }
}
