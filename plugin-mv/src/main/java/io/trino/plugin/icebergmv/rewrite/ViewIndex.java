package io.trino.plugin.icebergmv.rewrite;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.ListMultimap;
import com.google.inject.Inject;
import io.trino.plugin.icebergmv.catalog.ViewDirectory;
import io.trino.plugin.icebergmv.catalog.ViewDirectory.KnownView;
import io.trino.plugin.icebergmv.view.RefreshState;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.connector.SchemaTableName;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

import static java.util.Comparator.comparing;
import static java.util.Locale.ENGLISH;

/**
 * Finds the views that read a table, in a time that does not grow with the number of other views.
 */
final class ViewIndex
{
    private static final Splitter WORDS = Splitter.on(CharMatcher.forPredicate(character -> !Character.isLetterOrDigit(character) && character != '_'))
            .omitEmptyStrings();

    private final ViewDirectory directory;
    private volatile Index index = new Index(-1, ImmutableListMultimap.of(), ImmutableListMultimap.of());

    /**
     * @param unrefreshed no sources are on record for these, so they go by the words of their query; they are found only to be reported
     */
    private record Index(long version, ListMultimap<SchemaTableName, KnownView> refreshed, ListMultimap<String, KnownView> unrefreshed) {}

    @Inject
    ViewIndex(ViewDirectory directory)
    {
        this.directory = directory;
    }

    List<KnownView> readersOf(Set<SchemaTableName> tables)
    {
        Index current = current();
        Map<SchemaTableName, KnownView> readers = new TreeMap<>(comparing(SchemaTableName::getSchemaName).thenComparing(SchemaTableName::getTableName));
        for (SchemaTableName table : tables) {
            Stream.concat(
                    current.refreshed().get(table).stream(),
                    current.unrefreshed().get(table.getTableName()).stream().filter(view -> namesSchema(view, table)))
                    .forEach(view -> readers.put(view.name(), view));
        }
        return List.copyOf(readers.values());
    }

    static Stream<SourceState> scannedSources(RefreshState state)
    {
        return state.sources().stream().filter(source -> source.hasSnapshots() || source.kind() == SourceState.Kind.UNTRACKED);
    }

    private Index current()
    {
        Index known = index;
        long version = directory.version();
        if (known.version() == version) {
            return known;
        }
        ImmutableListMultimap.Builder<SchemaTableName, KnownView> refreshed = ImmutableListMultimap.builder();
        ImmutableListMultimap.Builder<String, KnownView> unrefreshed = ImmutableListMultimap.builder();
        for (KnownView view : directory.views().values()) {
            view.state().ifPresentOrElse(
                    state -> scannedSources(state).forEach(source -> refreshed.put(source.tableName(), view)),
                    () -> words(view).forEach(word -> unrefreshed.put(word, view)));
        }
        Index rebuilt = new Index(version, refreshed.build(), unrefreshed.build());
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
