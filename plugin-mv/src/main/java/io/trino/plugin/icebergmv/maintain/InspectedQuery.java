package io.trino.plugin.icebergmv.maintain;

import io.trino.plugin.icebergmv.algebra.Outcome;
import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.incremental.Forecast;
import io.trino.plugin.icebergmv.incremental.Maintenance;
import io.trino.plugin.icebergmv.incremental.SourceFacts;
import io.trino.plugin.icebergmv.trino.AnalyzedQuery;
import io.trino.plugin.icebergmv.view.SourceState;
import io.trino.spi.type.Type;

import java.util.List;
import java.util.Optional;

import static com.google.common.collect.ImmutableList.toImmutableList;

/**
 * A query against its sources as they are now: what it reads, and whether it can be maintained.
 *
 * @param uncertainty why its rows can change while no tracked source does
 */
public record InspectedQuery(AnalyzedQuery analyzed, List<SourceState> sources, Optional<Reason> uncertainty, Outcome<Maintenance> maintenance)
{
    public boolean isRestricted()
    {
        return analyzed.sources().stream().anyMatch(AnalyzedQuery.Source::restricted);
    }

    public Optional<Reason> whyNotIncremental()
    {
        return maintenance instanceof Outcome.Blocked(Reason reason) ? Optional.of(reason) : Optional.empty();
    }

    public Forecast forecast(SourceFacts facts)
    {
        return switch (maintenance) {
            case Outcome.Blocked(Reason reason) -> Forecast.inFull(reason);
            case Outcome.Possible(Maintenance rules) -> Forecast.of(rules, facts);
        };
    }

    public List<Type> columnTypes()
    {
        return analyzed.columns().stream().map(AnalyzedQuery.Column::type).collect(toImmutableList());
    }
}
