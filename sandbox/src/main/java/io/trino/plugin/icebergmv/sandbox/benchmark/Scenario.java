package io.trino.plugin.icebergmv.sandbox.benchmark;

import java.util.List;
import java.util.Optional;

/**
 * Views on a data set of their own, and the change after which they are refreshed.
 *
 * @param fixedChange one of the same size at every scale
 * @param target for the geometric mean of the speed-ups
 */
record Scenario(String title, Dataset dataset, List<View> views, Mutation change, Optional<Mutation> fixedChange, Optional<String> target)
{
    Scenario(String title, Dataset dataset, List<View> views, Mutation change)
    {
        this(title, dataset, views, change, Optional.empty(), Optional.empty());
    }

    Scenario withOnly(List<View> chosen)
    {
        return new Scenario(title, dataset.namedBy(chosen), chosen, change, fixedChange, target);
    }
}
