package io.trino.server.mv.report;

import com.google.common.collect.ImmutableMap;
import com.google.inject.Inject;
import io.trino.plugin.icebergmv.common.protocol.StoredView;
import io.trino.server.mv.choice.Verdicts.Verdict;
import io.trino.server.mv.saved.SavedDocument;
import io.trino.server.mv.saved.SavedDocumentsConfig;
import io.trino.spi.connector.CatalogSchemaTableName;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import static io.airlift.concurrent.Threads.daemonThreadsNamed;
import static java.util.concurrent.Executors.newSingleThreadScheduledExecutor;
import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * The usage of each view, and what statements cost without one. It is saved across restarts.
 */
public final class UsageLog
{
    private static final int MAX_VIEWS = 20_000;
    private static final int MAX_FORMS = 10_000;
    private static final int MAX_NAMES = 10_000;
    // Tables grow, so older runs count for less and less
    private static final int RUNS_AVERAGED = 10;
    private static final long SAVE_INTERVAL_SECONDS = 10;

    private final ScheduledExecutorService executor = newSingleThreadScheduledExecutor(daemonThreadsNamed("mv-usage"));
    private final SavedDocument<Saved> document;
    private final Instant since;
    private final SequencedMap<String, Usage> views;
    private final SequencedMap<String, Baseline> baselines;
    private final SequencedMap<String, Instant> reads;
    private boolean changed;

    public record Baseline(int runs, Effort mean) {}

    public record Saved(Instant since, Map<String, Usage> views, Map<String, Baseline> baselines, Map<String, Instant> reads) {}

    @Inject
    public UsageLog(SavedDocumentsConfig config)
    {
        document = new SavedDocument<>(config, "usage", 1, Saved.class);
        Saved saved = document.load()
                .filter(found -> Stream.of(found.since(), found.views(), found.baselines(), found.reads()).allMatch(Objects::nonNull))
                .orElseGet(() -> new Saved(Instant.now(), Map.of(), Map.of(), Map.of()));
        since = saved.since();
        views = new LinkedHashMap<>(saved.views());
        baselines = new LinkedHashMap<>(saved.baselines());
        reads = new LinkedHashMap<>(saved.reads());
    }

    @PostConstruct
    public void start()
    {
        var _ = executor.scheduleWithFixedDelay(this::save, SAVE_INTERVAL_SECONDS, SAVE_INTERVAL_SECONDS, SECONDS);
    }

    @PreDestroy
    public void stop()
    {
        executor.close();
        save();
    }

    public synchronized Balance balance(String catalog, StoredView view, Instant now)
    {
        // A name may have been another table's before
        Optional<Instant> lastRead = Optional.ofNullable(reads.get(new CatalogSchemaTableName(catalog, view.name()).toString()))
                .filter(view.declaration().created()::isBefore);
        return new Balance(view, usage(catalog, view.id()), lastRead, since, now);
    }

    synchronized Usage usage(String catalog, String viewId)
    {
        return views.getOrDefault(key(catalog, viewId), Usage.NONE);
    }

    synchronized void considered(Verdict verdict, Instant time)
    {
        update(verdict, usage -> usage.considered(verdict.used(), time));
    }

    synchronized void finished(String form, Effort effort, List<Verdict> used)
    {
        Optional<Baseline> baseline = Optional.ofNullable(baselines.get(form));
        if (used.isEmpty()) {
            Baseline earlier = baseline.orElse(new Baseline(0, Effort.NONE));
            int runs = Math.min(earlier.runs() + 1, RUNS_AVERAGED);
            put(baselines, MAX_FORMS, form, new Baseline(runs, earlier.mean().plus(effort.minus(earlier.mean()).times(1.0 / runs))));
            return;
        }
        // It cannot be measured again while the view answers, so it must outlast the one-off queries
        baseline.ifPresent(known -> put(baselines, MAX_FORMS, form, known));
        used.forEach(verdict -> update(verdict, usage -> usage.finished(effort, baseline.map(Baseline::mean), 1.0 / used.size())));
    }

    synchronized void read(CatalogSchemaTableName name, Instant time)
    {
        put(reads, MAX_NAMES, name.toString(), time);
    }

    private void update(Verdict verdict, UnaryOperator<Usage> change)
    {
        String catalog = verdict.view().getCatalogName();
        put(views, MAX_VIEWS, key(catalog, verdict.viewId()), change.apply(usage(catalog, verdict.viewId())));
    }

    private <T> void put(SequencedMap<String, T> map, int maxSize, String key, T value)
    {
        map.putLast(key, value);
        if (map.size() > maxSize) {
            map.pollFirstEntry();
        }
        changed = true;
    }

    private void save()
    {
        takeChanges().ifPresent(document::save);
    }

    private synchronized Optional<Saved> takeChanges()
    {
        if (!changed) {
            return Optional.empty();
        }
        changed = false;
        return Optional.of(new Saved(since, ImmutableMap.copyOf(views), ImmutableMap.copyOf(baselines), ImmutableMap.copyOf(reads)));
    }

    private static String key(String catalog, String viewId)
    {
        return catalog + "." + viewId;
    }
}
