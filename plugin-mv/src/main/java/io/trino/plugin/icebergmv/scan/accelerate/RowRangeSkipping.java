package io.trino.plugin.icebergmv.scan.accelerate;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Maps;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergSplit;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.scan.RowPositions;
import io.trino.plugin.icebergmv.scan.SelectedPositionsPageSource;
import io.trino.spi.TrinoException;
import io.trino.spi.block.Block;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.types.Types.NestedField;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CANNOT_OPEN_SPLIT;
import static io.trino.plugin.iceberg.IcebergUtil.getColumnHandle;
import static org.apache.iceberg.MetadataColumns.ROW_POSITION;

/**
 * Reads only those ranges of rows in a source's split that can hold a change's keys. A data file never changes,
 * so a node decodes its key column once, and remembers the {@link RowRangeBounds} for later refreshes and queries.
 */
public final class RowRangeSkipping
{
    // About 30 MB, for four billion rows
    private static final long MAX_ROW_RANGES = 500_000;

    private final IcebergColumnHandle position;
    private final Cache<SplitColumn, RowRangeBounds> known = buildNonEvictableCache(CacheBuilder.newBuilder()
            .maximumWeight(MAX_ROW_RANGES)
            // An entry's key takes the room of a few ranges
            .<SplitColumn, RowRangeBounds>weigher((_, bounds) -> bounds.ranges().size() + 10));

    private record SplitColumn(
            String table,
            Optional<String> nameMapping,
            String path,
            long fileSize,
            long start,
            long length,
            IcebergColumnHandle column,
            Optional<Object> initialDefault) {}

    public interface Reader
    {
        ConnectorPageSource read(IcebergSplit split, IcebergTableHandle table, List<ColumnHandle> columns);
    }

    public RowRangeSkipping(TypeManager typeManager)
    {
        this.position = getColumnHandle(ROW_POSITION, typeManager);
    }

    /**
     * At least the rows that have the keys.
     */
    public ConnectorPageSource read(
            Reader reader,
            IcebergSplit split,
            IcebergTableHandle table,
            List<ColumnHandle> columns,
            TupleDomain<IcebergColumnHandle> keys)
    {
        Map<IcebergColumnHandle, Domain> domains = Maps.filterValues(keys.getDomains().orElse(Map.of()), KeyRanges::hasDistances);
        if (domains.isEmpty()) {
            return reader.read(split, table, columns);
        }
        RowPositions positions = new RowPositions(columns, position);
        ConnectorPageSource rows = new SelectedPositionsPageSource(
                reader.read(split, table, positions.columnsToRead()),
                positions.channel(),
                () -> domains.entrySet().stream()
                        .map(key -> bounds(reader, split, table, key.getKey()).positionsFor(key.getValue()))
                        .reduce(RowRangeSkipping::intersection)
                        .orElseThrow());
        for (Map.Entry<IcebergColumnHandle, Domain> key : domains.entrySet()) {
            if (key.getValue().getValues().isDiscreteSet() && columns.contains(key.getKey())) {
                rows = new SelectedKeysPageSource(rows, columns.indexOf(key.getKey()), key.getValue());
            }
        }
        return positions.wantedOf(rows, RowRangeSkipping::compact);
    }

    // Selected rows are a dictionary of their whole page, and Trino evaluates an expression on each entry of a dictionary
    private static Block compact(Block block)
    {
        return block instanceof DictionaryBlock selected && selected.getPositionCount() < selected.getDictionary().getPositionCount() / 2
                ? selected.getDictionary().copyPositions(selected.getRawIds(), selected.getRawIdsOffset(), selected.getPositionCount())
                : block;
    }

    // They must cover the rows that this query's deletes and filters leave out, too
    private RowRangeBounds bounds(Reader reader, IcebergSplit split, IcebergTableHandle table, IcebergColumnHandle column)
    {
        SplitColumn key = new SplitColumn(
                table.getTableLocation(),
                table.getNameMappingJson(),
                split.path(),
                split.fileSize(),
                split.start(),
                split.length(),
                column,
                Optional.ofNullable(SchemaParser.fromJson(table.getTableSchemaJson()).findField(column.getId())).map(NestedField::initialDefault));
        RowRangeBounds bounds = known.getIfPresent(key);
        if (bounds == null) {
            IcebergTableHandle unfiltered = Handles.withPredicate(table, TupleDomain.all());
            try (ConnectorPageSource rows = reader.read(Handles.withDeletes(split, List.of()), unfiltered, List.of(column, position))) {
                bounds = RowRangeBounds.read(rows, column.getType());
            }
            catch (IOException e) {
                throw new TrinoException(ICEBERG_CANNOT_OPEN_SPLIT, "Cannot read " + split.path(), e);
            }
            known.put(key, bounds);
        }
        return bounds;
    }

    private static Roaring64NavigableMap intersection(Roaring64NavigableMap first, Roaring64NavigableMap second)
    {
        first.and(second);
        return first;
    }
}
