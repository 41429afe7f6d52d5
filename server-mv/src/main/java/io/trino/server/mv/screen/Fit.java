package io.trino.server.mv.screen;

import io.trino.plugin.icebergmv.common.reason.Rejection;

/**
 * What the screen says of a view.
 */
public sealed interface Fit
{
    /**
     * @param narrowerFilters how many of the view's filters seem to drop rows that are needed
     */
    record Possible(int narrowerFilters)
            implements Fit {}

    record Impossible(Rejection rejection)
            implements Fit {}

    /**
     * The view has nothing in common with that part of the query.
     */
    record Unrelated()
            implements Fit {}

    /**
     * For two ways to use a view. Of two reasons, it keeps the first.
     */
    default Fit or(Fit other)
    {
        return switch (this) {
            case Possible first -> other instanceof Possible second && second.narrowerFilters() < first.narrowerFilters() ? other : this;
            case Impossible _ -> other instanceof Possible ? other : this;
            case Unrelated _ -> other;
        };
    }
}
