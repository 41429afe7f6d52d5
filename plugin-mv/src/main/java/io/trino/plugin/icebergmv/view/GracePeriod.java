package io.trino.plugin.icebergmv.view;

import io.trino.spi.connector.ConnectorMaterializedViewDefinition.WhenStaleBehavior;
import io.trino.spi.connector.ConnectorSession;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Judges a view's staleness as the engine does when a query names the view.
 */
public record GracePeriod(ConnectorSession session, MaterializedView view, Supplier<Freshness> check)
{
    /**
     * Whether it covers the oldest state of a table that the last refresh took in, at any depth.
     * If so, the stored rows are read whatever the sources have done since.
     */
    public boolean coversLastRefresh()
    {
        return view.intactState().filter(state -> covers(state.dataTime().orElse(Instant.EPOCH))).isPresent();
    }

    public boolean allowsStoredRows()
    {
        if (coversLastRefresh()) {
            return true;
        }
        Freshness freshness = check.get();
        return freshness.status() == Freshness.Status.FRESH || freshness.lastFreshTime().filter(this::covers).isPresent();
    }

    /**
     * Whether the engine will run a query in place of the stored rows.
     */
    public boolean isInlined()
    {
        return view.definition().clauses().whenStale().orElse(WhenStaleBehavior.INLINE) == WhenStaleBehavior.INLINE && !allowsStoredRows();
    }

    public boolean failsReads()
    {
        return view.definition().clauses().whenStale().equals(Optional.of(WhenStaleBehavior.FAIL)) && !allowsStoredRows();
    }

    private boolean covers(Instant time)
    {
        return view.definition().gracePeriod()
                .map(period -> !period.isZero() && Duration.between(time, session.getStart()).compareTo(period) <= 0)
                .orElse(true);
    }
}
