package io.trino.server.mv.report;

import com.google.common.collect.Comparators;
import io.trino.plugin.icebergmv.common.protocol.StoredView;
import io.trino.plugin.icebergmv.common.protocol.StoredView.Refresh;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * What a view has saved on this coordinator, beside what its refreshes have cost in the same time.
 *
 * @param lastRead by a query that named the view
 * @param logStart when the coordinator began to count
 */
public record Balance(StoredView view, Usage usage, Optional<Instant> lastRead, Instant logStart, Instant now)
{
    private static final Duration RECENT = Duration.ofDays(30);

    public Instant countedSince()
    {
        // A replace that rebuilds the view keeps its counts
        Instant first = view.history().refreshes().stream().map(Refresh::start).reduce(view.declaration().created(), Comparators::min);
        return Comparators.max(logStart, first);
    }

    /**
     * A query that was never seen to run on the base tables is taken to cost there what computing the whole view does.
     */
    public Optional<Effort> saved()
    {
        if (usage.unmeasured() == 0) {
            return Optional.of(usage.saved());
        }
        return view.history().recomputation()
                .map(full -> new Effort(full.cpu().toMillis(), full.elapsed().toMillis()))
                .map(full -> usage.saved().plus(full.times(usage.unmeasured())).minus(usage.spent()));
    }

    public Duration refreshCpu()
    {
        return refreshCpuSince(countedSince());
    }

    /**
     * Refreshes that the history no longer has are taken to have gone on at the rate of those that it has.
     */
    public Duration refreshCpuSince(Instant start)
    {
        Instant known = view.history().completeFrom().filter(start::isBefore).orElse(start);
        long millis = view.history().refreshes().stream()
                .filter(refresh -> !refresh.start().isBefore(known))
                .mapToLong(refresh -> refresh.cpu().toMillis())
                .sum();
        double scale = Math.max(1, (double) Duration.between(start, now).toMillis() / Math.max(1, Duration.between(known, now).toMillis()));
        return Duration.ofMillis(Math.round(millis * scale));
    }

    /**
     * Whether it has readers whose gain is not counted.
     */
    public boolean isNamedWithin(Duration period)
    {
        return view.dependents() > 0 || lastRead.filter(now.minus(period)::isBefore).isPresent();
    }

    /**
     * Empty where what is not counted could tip the balance.
     */
    Optional<Boolean> costsMoreThanItSaves()
    {
        return saved().map(saved -> saved.cpuMillis() < refreshCpu().toMillis()).filter(costsMore -> !costsMore || !isNamedWithin(RECENT));
    }
}
