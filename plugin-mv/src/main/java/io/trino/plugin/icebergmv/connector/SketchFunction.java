package io.trino.plugin.icebergmv.connector;

import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergMetadata;
import io.trino.plugin.iceberg.aggregation.IcebergThetaSketchForStats;
import io.trino.plugin.icebergmv.refresh.run.RefreshMetadata;
import io.trino.spi.catalog.CatalogName;
import io.trino.spi.connector.CatalogSchemaName;
import io.trino.spi.connector.ConnectorAnalyzeMetadata;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.expression.FunctionName;
import io.trino.spi.function.AggregationFunctionMetadata;
import io.trino.spi.function.AggregationImplementation;
import io.trino.spi.function.BoundSignature;
import io.trino.spi.function.FunctionBundle;
import io.trino.spi.function.FunctionBundleFactory;
import io.trino.spi.function.FunctionDependencies;
import io.trino.spi.function.FunctionDependencyDeclaration;
import io.trino.spi.function.FunctionId;
import io.trino.spi.function.FunctionMetadata;
import io.trino.spi.function.SchemaFunctionName;
import io.trino.spi.statistics.ColumnStatisticMetadata;
import io.trino.spi.statistics.TableStatisticsMetadata;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static com.google.common.collect.Iterables.getOnlyElement;
import static java.util.Objects.requireNonNull;

/**
 * The aggregate behind Iceberg's counts of distinct values, as a function of this catalog. Trino's own plugin registers it globally,
 * which cannot be done twice, and that plugin need not be installed.
 */
final class SketchFunction
{
    private static final SchemaFunctionName NAME = new SchemaFunctionName("system", IcebergThetaSketchForStats.NAME);

    private final FunctionBundle bundle;
    private final FunctionMetadata function;
    private final FunctionName qualifiedName;

    @Inject
    SketchFunction(FunctionBundleFactory bundles, CatalogName catalogName)
    {
        this.bundle = bundles.builder().functions(IcebergThetaSketchForStats.class).build();
        this.function = requireNonNull(getOnlyElement(bundle.getFunctions()));
        this.qualifiedName = new FunctionName(Optional.of(new CatalogSchemaName(catalogName.toString(), NAME.schemaName())), NAME.functionName());
    }

    AggregationImplementation implementation(BoundSignature signature, FunctionDependencies dependencies)
    {
        return bundle.getAggregationImplementation(function.getFunctionId(), signature, dependencies);
    }

    ConnectorMetadata metadata(IcebergMetadata tables, RefreshMetadata refreshes)
    {
        return new ConnectorMetadata()
        {
            @Override
            public Collection<FunctionMetadata> getFunctions(ConnectorSession session, SchemaFunctionName name)
            {
                return name.equals(NAME) ? List.of(function) : tables.getFunctions(session, name);
            }

            @Override
            public FunctionMetadata getFunctionMetadata(ConnectorSession session, FunctionId id)
            {
                return id.equals(function.getFunctionId()) ? function : tables.getFunctionMetadata(session, id);
            }

            @Override
            public AggregationFunctionMetadata getAggregationFunctionMetadata(ConnectorSession session, FunctionId id)
            {
                return bundle.getAggregationFunctionMetadata(id);
            }

            @Override
            public FunctionDependencyDeclaration getFunctionDependencies(ConnectorSession session, FunctionId id, BoundSignature signature)
            {
                return id.equals(function.getFunctionId())
                        ? bundle.getFunctionDependencies(id, signature)
                        : tables.getFunctionDependencies(session, id, signature);
            }

            @Override
            public TableStatisticsMetadata getStatisticsCollectionMetadataForWrite(ConnectorSession session, ConnectorTableMetadata table, boolean replace)
            {
                return qualified(refreshes.countedColumns(session)
                        .map(counted -> tables.getStatisticsCollectionMetadataForWrite(session, counted, true))
                        .orElseGet(() -> tables.getStatisticsCollectionMetadataForWrite(session, table, replace)));
            }

            @Override
            public ConnectorAnalyzeMetadata getStatisticsCollectionMetadata(
                    ConnectorSession session,
                    ConnectorTableHandle table,
                    Map<String, Object> properties)
            {
                ConnectorAnalyzeMetadata analyze = tables.getStatisticsCollectionMetadata(session, table, properties);
                return new ConnectorAnalyzeMetadata(analyze.getTableHandle(), qualified(analyze.getStatisticsMetadata()));
            }
        };
    }

    private TableStatisticsMetadata qualified(TableStatisticsMetadata statistics)
    {
        Set<ColumnStatisticMetadata> columns = statistics.getColumnStatistics().stream()
                .map(column -> new ColumnStatisticMetadata(column.getColumnName(), column.getConnectorAggregationId(), qualifiedName))
                .collect(toImmutableSet());
        return new TableStatisticsMetadata(columns, statistics.getTableStatistics(), statistics.getGroupingColumns());
    }
}
