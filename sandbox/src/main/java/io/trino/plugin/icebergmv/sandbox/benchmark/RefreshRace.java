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

    RefreshRace(Workload workload, Report report, List<Kind> kinds)
    {
        this.workload = workload;
        this.report = report;
        this.kinds = kinds;
        workload.sources().reset();
        kinds.forEach(kind -> contenders.put(kind, new Contender(kind, workload.sources())));
    }

    Results<View, Kind> after(Change change)
    {
        report.progress("Building views at scale " + workload.sources().scale());
        contenders.values().forEach(contender -> workload.views().forEach(contender::create));
        // Stock's first refresh is like any other, so a round of warm-up can stand for it
        refreshAll(workload.race().warmUpRounds() == 0);
        return workload.race().run(
                workload.views(),
                kinds,
                round -> {
                    report.progress("Round %s after change %s".formatted(round + 1, change));
                    change.apply(workload.sources(), round, () -> refreshAll(true));
                },
                (view, kind) -> contender(kind).refresh(view),
                this::check);
    }

    Results<View, Kind> first()
    {
        return workload.race().run(
                workload.views(),
                kinds,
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

    private void refreshAll(boolean withStock)
    {
        kinds.stream().filter(kind -> withStock || kind != STOCK).forEach(kind -> workload.views().forEach(contender(kind)::refresh));
    }

    // Stock's refresh has just run the defining query, so its rows spare running that again, but for once
    private void check(int round)
    {
        for (View view : workload.views()) {
            Fingerprint expected = contender(STOCK).storedRows(view);
            kinds.stream().filter(kind -> kind != STOCK).forEach(kind -> contender(kind).check(view, expected));
            if (workload.race().isLast(round)) {
                contender(STOCK).checkAgainstDefinition(view);
            }
        }
    }

    private Contender contender(Kind kind)
    {
        return requireNonNull(contenders.get(kind));
    }
}
