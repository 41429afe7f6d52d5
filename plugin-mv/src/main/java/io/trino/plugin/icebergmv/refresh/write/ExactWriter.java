package io.trino.plugin.icebergmv.refresh.write;

import com.google.common.collect.ImmutableMap;
import io.airlift.slice.Slice;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergFileFormat;
import io.trino.plugin.iceberg.IcebergWritableTableHandle;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import io.trino.spi.connector.ConnectorPageSink;
import io.trino.spi.type.Type;
import io.trino.spi.type.TypeManager;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableProperties;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.iceberg.IcebergUtil.getTopLevelColumns;
import static io.trino.plugin.icebergmv.common.semantics.TypeTraits.isFloat;
import static io.trino.spi.type.DoubleType.DOUBLE;
import static io.trino.spi.type.RealType.REAL;
import static java.util.concurrent.CompletableFuture.completedFuture;

/**
 * Writes rows with Trino's Iceberg writers, and sets those apart that the usual one would alter. A row with a {@link FormatFault} goes to
 * a Parquet file, which a table of any format may have. Minus zero gets writers of its own, since one takes both zeros for one partition.
 */
final class ExactWriter
        implements ConnectorPageSink
{
    private static final Route USUAL = new Route(false, List.of());

    private final IcebergWritableTableHandle files;
    private final Function<IcebergWritableTableHandle, ConnectorPageSink> newSink;
    private final List<Check> checks = new ArrayList<>();
    private final List<PartitionSource> floatPartitions = new ArrayList<>();
    private final Map<Route, ConnectorPageSink> sinks = new ConcurrentHashMap<>();

    /**
     * @param minusZeros the partition columns, by field id, in which the row has one
     */
    private record Route(boolean needsParquet, List<Integer> minusZeros) {}

    private record Check(FormatFault fault, int channel, Type type) {}

    ExactWriter(IcebergWritableTableHandle files, Function<IcebergWritableTableHandle, ConnectorPageSink> newSink, TypeManager typeManager)
    {
        this.files = files;
        this.newSink = newSink;
        List<IcebergColumnHandle> columns = getTopLevelColumns(SchemaParser.fromJson(files.schemaAsJson()), typeManager);
        for (FormatFault fault : FormatFault.of(files)) {
            for (int channel = 0; channel < columns.size(); channel++) {
                if (fault.canAlter(columns.get(channel).getType())) {
                    checks.add(new Check(fault, channel, columns.get(channel).getType()));
                }
            }
        }
        for (PartitionSource source : PartitionSource.of(files)) {
            if (isFloat(source.column().getType())) {
                floatPartitions.add(source);
            }
        }
    }

    /**
     * Whether any row was set apart, which another engine that rewrites the files would not do.
     */
    boolean hasSetRowsApart()
    {
        return !sinks.keySet().stream().allMatch(USUAL::equals);
    }

    @Override
    public CompletableFuture<?> appendPage(Page page)
    {
        if (checks.isEmpty() && floatPartitions.isEmpty()) {
            return sink(USUAL).appendPage(page);
        }
        List<Block> floats = floatPartitions.stream().map(partition -> partition.values(page)).collect(toImmutableList());
        Map<Route, IntArrayList> routes = new HashMap<>();
        for (int position = 0; position < page.getPositionCount(); position++) {
            routes.computeIfAbsent(route(page, floats, position), _ -> new IntArrayList()).add(position);
        }
        List<CompletableFuture<?>> writes = new ArrayList<>();
        routes.forEach((route, rows) -> writes.add(sink(route).appendPage(routes.size() == 1 ? page : page.getPositions(rows.elements(), 0, rows.size()))));
        return CompletableFuture.allOf(writes.toArray(CompletableFuture<?>[]::new));
    }

    @Override
    public CompletableFuture<Collection<Slice>> finish()
    {
        return completedFuture(sinks.values().stream().flatMap(sink -> sink.finish().join().stream()).collect(toImmutableList()));
    }

    @Override
    public void abort()
    {
        sinks.values().forEach(ConnectorPageSink::abort);
    }

    @Override
    public long getCompletedBytes()
    {
        return sinks.values().stream().mapToLong(ConnectorPageSink::getCompletedBytes).sum();
    }

    @Override
    public long getMemoryUsage()
    {
        return sinks.values().stream().mapToLong(ConnectorPageSink::getMemoryUsage).sum();
    }

    @Override
    public void closeIdleWriters()
    {
        sinks.values().forEach(ConnectorPageSink::closeIdleWriters);
    }

    private Route route(Page page, List<Block> floats, int position)
    {
        boolean needsParquet = false;
        for (Check check : checks) {
            needsParquet |= check.fault().alters(check.type(), page.getBlock(check.channel()), position);
        }
        List<Integer> minusZeros = new ArrayList<>();
        for (int index = 0; index < floats.size(); index++) {
            IcebergColumnHandle column = floatPartitions.get(index).column();
            if (isMinusZero(column.getType(), floats.get(index), position)) {
                minusZeros.add(column.getId());
            }
        }
        return needsParquet || !minusZeros.isEmpty() ? new Route(needsParquet, minusZeros) : USUAL;
    }

    private static boolean isMinusZero(Type type, Block block, int position)
    {
        return !block.isNull(position) && Double.compare(type.equals(REAL) ? REAL.getFloat(block, position) : DOUBLE.getDouble(block, position), -0.0) == 0;
    }

    private ConnectorPageSink sink(Route route)
    {
        return sinks.computeIfAbsent(route, _ -> newSink.apply(route.needsParquet() ? unsortedParquet() : files));
    }

    private IcebergWritableTableHandle unsortedParquet()
    {
        return new IcebergWritableTableHandle(
                files.name(),
                files.schemaAsJson(),
                files.partitionsSpecsAsJson(),
                files.partitionSpecId(),
                List.of(),
                SortOrder.unsorted().orderId(),
                files.partitionColumns(),
                files.outputPath(),
                IcebergFileFormat.PARQUET,
                // The catalog's codec may be one that only the view's own format has
                ImmutableMap.<String, String>builder().putAll(files.storageProperties()).put(TableProperties.PARQUET_COMPRESSION, "zstd").buildKeepingLast());
    }
}
