package io.trino.server.mv.automatic;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.inject.Inject;
import io.airlift.log.Logger;
import io.trino.server.mv.saved.SavedDocument;
import io.trino.server.mv.saved.SavedDocumentsConfig;

import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * What this coordinator has done in automatic mode, and what it has learned. If it is lost, the views are still known by their marks.
 */
public final class Journal
{
    private static final Logger log = Logger.get(Journal.class);
    private static final int MAX_ENTRIES = 1000;

    private final SavedDocument<Saved> document;
    private final List<Entry> entries;
    private final Map<String, Acquaintance> views;
    private Memory memory;
    private Optional<String> building;

    public enum Action
    {
        CREATE,
        SCHEDULE,
        DROP,
        RELEASE,
        FAIL,
    }

    /**
     * @param catalog empty if it could not be found
     * @param view empty for what concerns no one view
     */
    public record Entry(
            Instant time,
            Optional<String> catalog,
            String schema,
            Optional<String> view,
            Action action,
            String code,
            String reason,
            OptionalLong bytes,
            Optional<String> query) {}

    /**
     * @param shapes those that the view was advised for, if it was advised here
     */
    public record Acquaintance(String name, long bytes, Set<String> shapes) {}

    /**
     * @param views by key
     * @param building the key of the view whose first refresh this coordinator began, and did not see succeed
     */
    public record Saved(List<Entry> entries, Map<String, Acquaintance> views, Memory memory, Optional<String> building) {}

    @Inject
    public Journal(SavedDocumentsConfig config)
    {
        document = new SavedDocument<>(config, "automatic", 1, Saved.class);
        Saved saved = document.load()
                .filter(found -> Stream.of(found.entries(), found.views(), found.memory()).allMatch(Objects::nonNull))
                .orElseGet(() -> new Saved(List.of(), Map.of(), Memory.blank(Instant.EPOCH), Optional.empty()));
        entries = new ArrayList<>(saved.entries());
        views = new HashMap<>(saved.views());
        memory = saved.memory();
        building = saved.building();
    }

    public synchronized List<Entry> entries()
    {
        return ImmutableList.copyOf(entries);
    }

    synchronized void add(Entry entry)
    {
        // A fault that lasts would otherwise crowd out the acts
        boolean repeats = entries.reversed().stream()
                .takeWhile(earlier -> earlier.action() == Action.FAIL)
                .anyMatch(earlier -> earlier.view().equals(entry.view()) && earlier.reason().equals(entry.reason()));
        if (entry.action() == Action.FAIL && repeats) {
            return;
        }
        log.info("Automatic views: %s %s. %s", entry.action(), entry.view().orElse(entry.schema()), entry.reason());
        entries.add(entry);
        if (entries.size() > MAX_ENTRIES) {
            entries.removeFirst();
        }
    }

    synchronized Memory memory()
    {
        return memory;
    }

    synchronized void remember(UnaryOperator<Memory> change)
    {
        memory = change.apply(memory);
    }

    synchronized Map<String, Acquaintance> views()
    {
        return ImmutableMap.copyOf(views);
    }

    synchronized void meet(String key, Acquaintance view)
    {
        views.merge(key, view, (known, _) -> new Acquaintance(view.name(), view.bytes(), view.shapes().isEmpty() ? known.shapes() : view.shapes()));
    }

    synchronized void forget(String key)
    {
        views.remove(key);
        building = building.filter(other -> !other.equals(key));
    }

    synchronized Optional<String> building()
    {
        return building;
    }

    synchronized void setBuilding(Optional<String> key)
    {
        building = key;
    }

    synchronized void save()
    {
        document.save(new Saved(entries, views, memory, building));
    }
}
