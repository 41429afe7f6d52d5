package io.trino.plugin.icebergmv.sandbox.benchmark;

import io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind;
import io.trino.plugin.icebergmv.sandbox.benchmark.Race.Results;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;

import static io.trino.plugin.icebergmv.sandbox.benchmark.Contender.Kind.STOCK;
import static java.util.Objects.requireNonNull;

/**
 * Races the refreshes of the same views by Trino's own connector and by ours, under one or more policies.
 */
final class RefreshRace
        implements AutoCloseable
{
    private final Workload workload;
    private final Report report;
    private final List<Kind> kinds;
    private final Map<Kind, Contender> contenders = new EnumMap<>(Kind.class);

    private RefreshRace(Workload workload, Report report, List<Kind> kinds)
    {
        this.workload = workload;
        this.report = report;
        this.kinds = kinds;
        workload.sources().reset();
        kinds.forEach(kind -> contenders.put(kind, new Contender(kind, workload.sources())));
    }

    static Results<View, Kind> after(Mutation change, Workload workload, List<Kind> kinds, Report report)
    {
        try (RefreshRace race = new RefreshRace(workload, report, kinds)) {
            return race.runAfter(change);
        }
    }

    static Results<View, Kind> first(Workload workload, List<Kind> kinds, Report report)
    {
        try (RefreshRace race = new RefreshRace(workload, report, kinds)) {
            return race.runFirst();
        }
    }

    private Results<View, Kind> runAfter(Mutation change)
    {
        report.progress("Building views on " + workload.sources().dataset().schema());
        contenders.values().forEach(contender -> workload.views().forEach(contender::create));
        refreshOurs();
        workload.views().stream().filter(view -> stockNeedsFirstRefresh(view, change)).forEach(contender(STOCK)::refresh);
        return workload.race().run(
                workload.views(),
                workload.race().sparingBaseline(kinds),
                round -> {
                    report.progress("Round %s after %s".formatted(round + 1, change.description()));
                    change.apply(workload.sources(), round, this::refreshOurs);
                },
                (view, kind) -> contender(kind).refresh(view),
                this::check);
    }

    private Results<View, Kind> runFirst()
    {
        return workload.race().run(
                workload.views(),
                workload.race().sparingBaseline(kinds),
                round -> {
                    report.progress("Round %s of first refreshes".formatted(round + 1));
                    contenders.values().forEach(contender -> workload.views().forEach(contender::create));
                },
                (view, kind) -> contender(kind).refresh(view),
                round -> {
                    check(round);
                    contenders.values().forEach(contender -> workload.views().forEach(contender::drop));
                });
    }

    @Override
    public void close()
    {
        contenders.values().forEach(Contender::close);
    }

    private void refreshOurs()
    {
        kinds.stream().filter(kind -> kind != STOCK).forEach(kind -> workload.views().forEach(contender(kind)::refresh));
    }

    // A round of warm-up stands for it. And where stock is to recompute anyway, its first refresh is like any other
    private boolean stockNeedsFirstRefresh(View view, Mutation change)
    {
        return workload.race().warmUpRounds() == 0 && !workload.sources().readsAny(view.chain().getFirst(), change.tablesLosingRows());
    }

    private void check(int round)
    {
        if (workload.race().hasBaseline(round)) {
            checkAgainstStock(round);
        }
        else if (workload.race().isLast(round)) {
            workload.views().forEach(view -> checkOurs(view, Fingerprint.ofDefinition(workload.sources().client(), view)));
        }
    }

    // Stock's refresh has just run the defining query, so its rows spare running that again, but for once
    private void checkAgainstStock(int round)
    {
        for (View view : workload.views()) {
            Fingerprint stock = contender(STOCK).storedRows(view);
            checkOurs(view, stock);
            if (workload.race().isLast(round) && workload.sources().isFirstCheckOf(view)) {
                stock.checkMatches("view %s under %s".formatted(view.name(), STOCK), Fingerprint.ofDefinition(workload.sources().client(), view));
            }
        }
    }

    private void checkOurs(View view, Fingerprint expected)
    {
        kinds.stream().filter(kind -> kind != STOCK).forEach(kind -> contender(kind).check(view, expected));
    }

    private Contender contender(Kind kind)
    {
        return requireNonNull(contenders.get(kind));
    }
}
