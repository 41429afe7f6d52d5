package io.trino.plugin.icebergmv.connector;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.functions.IcebergFunctionProvider;
import io.trino.plugin.icebergmv.system.ExplainFunction;
import io.trino.spi.function.AggregationImplementation;
import io.trino.spi.function.BoundSignature;
import io.trino.spi.function.FunctionDependencies;
import io.trino.spi.function.FunctionId;
import io.trino.spi.function.FunctionProvider;
import io.trino.spi.function.InvocationConvention;
import io.trino.spi.function.ScalarFunctionImplementation;
import io.trino.spi.function.table.ConnectorTableFunctionHandle;
import io.trino.spi.function.table.TableFunctionProcessorProviderFactory;

/**
 * Runs the catalog's functions: Trino's Iceberg connector's, and ours.
 */
final class IcebergMvFunctions
        implements FunctionProvider
{
    private final IcebergFunctionProvider iceberg;
    private final SketchFunction sketch;

    @Inject
    IcebergMvFunctions(IcebergFunctionProvider iceberg, SketchFunction sketch)
    {
        this.iceberg = iceberg;
        this.sketch = sketch;
    }

    @Override
    public AggregationImplementation getAggregationImplementation(FunctionId id, BoundSignature signature, FunctionDependencies dependencies)
    {
        return sketch.implementation(signature, dependencies);
    }

    @Override
    public ScalarFunctionImplementation getScalarFunctionImplementation(
            FunctionId id,
            BoundSignature signature,
            FunctionDependencies dependencies,
            InvocationConvention convention)
    {
        return iceberg.getScalarFunctionImplementation(id, signature, dependencies, convention);
    }

    @Override
    public TableFunctionProcessorProviderFactory getTableFunctionProcessorProviderFactory(ConnectorTableFunctionHandle handle)
    {
        return handle instanceof ExplainFunction.Explanation explanation ? explanation::processors : iceberg.getTableFunctionProcessorProviderFactory(handle);
    }
}
