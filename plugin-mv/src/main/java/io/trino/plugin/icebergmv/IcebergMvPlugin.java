package io.trino.plugin.icebergmv;

import io.trino.plugin.icebergmv.function.DigestAggregation;
import io.trino.plugin.icebergmv.function.DistinctSketchAggregation;
import io.trino.plugin.icebergmv.function.ExactSumAggregation;
import io.trino.plugin.icebergmv.function.ExactSumFunctions;
import io.trino.plugin.icebergmv.function.RankingAggregation;
import io.trino.plugin.icebergmv.function.RankingByAggregation;
import io.trino.plugin.icebergmv.function.RankingFunctions;
import io.trino.plugin.icebergmv.function.SketchFunctions;
import io.trino.plugin.icebergmv.function.StoredValuesAggregation;
import io.trino.plugin.icebergmv.function.WinnersFunction;
import io.trino.plugin.icebergmv.scan.accelerate.KeySummaryFunction;
import io.trino.spi.Plugin;
import io.trino.spi.connector.ConnectorFactory;

import java.util.List;
import java.util.Set;

public final class IcebergMvPlugin
        implements Plugin
{
    @Override
    public Iterable<ConnectorFactory> getConnectorFactories()
    {
        return List.of(new IcebergMvConnectorFactory());
    }

    // Global functions need no grant, and every node has them whichever catalogs it has
    @Override
    public Set<Class<?>> getFunctions()
    {
        return Set.of(
                ExactSumAggregation.class,
                ExactSumFunctions.class,
                RankingAggregation.class,
                RankingByAggregation.class,
                RankingFunctions.class,
                WinnersFunction.class,
                DistinctSketchAggregation.class,
                DigestAggregation.class,
                SketchFunctions.class,
                StoredValuesAggregation.class,
                KeySummaryFunction.class);
    }
}
