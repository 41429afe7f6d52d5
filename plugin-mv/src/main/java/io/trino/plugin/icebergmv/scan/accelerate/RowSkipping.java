package io.trino.plugin.icebergmv.scan.accelerate;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.hash.HashCode;
import com.google.inject.Inject;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergSplit;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.scan.RowPositions;
import io.trino.plugin.icebergmv.scan.SelectedPositionsPageSource;
import io.trino.plugin.icebergmv.scan.SplitOpener;
import io.trino.spi.block.Block;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.EmptyPageSource;
import io.trino.spi.predicate.Domain;
import io.trino.spi.type.TypeManager;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static io.trino.plugin.iceberg.IcebergUtil.getColumnHandle;
import static org.apache.iceberg.MetadataColumns.ROW_POSITION;

/**
 * Reads only those rows of a split that can have a change's keys. A data file never changes, so a node decodes its key columns once.
 * For later refreshes and queries it remembers {@link RowRangeBounds} where keys are in order, and {@link RowFingerprints} where they are not.
 */
public final class RowSkipping
{
    // About 30 MB, for four billion rows
    private static final long MAX_ROW_RANGES = 500_000;

    private final IcebergColumnHandle position;
    private final KnownFingerprints fingerprints;
    private final SharedRows sharedRows;
    private final Cache<HashCode, RowRangeBounds> bounds = buildNonEvictableCache(CacheBuilder.newBuilder()
            .maximumWeight(MAX_ROW_RANGES)
            // An entry's key takes the room of a few ranges
            .<HashCode, RowRangeBounds>weigher((_, known) -> known.ranges().size() + 3));

    @Inject
    public RowSkipping(KnownFingerprints fingerprints, SharedRows sharedRows, TypeManager typeManager)
    {
        this.fingerprints = fingerprints;
        this.sharedRows = sharedRows;
        this.position = getColumnHandle(ROW_POSITION, typeManager);
    }

    /**
     * At least the live rows that have the keys.
     */
    public ConnectorPageSource read(
            SplitOpener opener,
            IcebergSplit split,
            IcebergTableHandle table,
            List<ColumnHandle> columns,
            Lookup lookup,
            ListedDeletes deletes)
    {
        Optional<Lookup.Key> key = lookup.key().filter(_ -> fingerprints.hasRoomFor(split));
        if (key.isEmpty() && lookup.ranges().isEmpty()) {
            return deletes.liveRows(split.deletes(), columns, (rest, fields) -> opener.open(Handles.withDeletes(split, rest), table, fields));
        }
        AtomicLong keyBytes = new AtomicLong();
        Function<List<IcebergColumnHandle>, SplitColumns> whole =
                fields -> new SplitColumns(opener, split, table, lookup.schema(), fields, keyBytes::addAndGet);
        Optional<RowSelection> known = key.flatMap(found -> fingerprints.find(whole.apply(found.columns()).id())
                .map(rows -> rows.select(found.wanted().get())));
        // A key that changes often has a deleted row in many files
        if (known.isPresent() && known.get().isOnly(deletes.isDeletedBy(split.deletes()))) {
            return new EmptyPageSource();
        }
        return deletes.liveRows(split.deletes(), columns, (rest, fields) -> {
            RowPositions positions = new RowPositions(fields, position);
            IcebergSplit part = Handles.withDeletes(split, rest);
            ConnectorPageSource rows = known.map(selection -> readKnown(opener, part, withoutFilterOn(key.orElseThrow(), table), positions, selection))
                    .orElseGet(() -> new SelectedPositionsPageSource(
                            opener.open(part, table, positions.columnsToRead()),
                            positions.channel(),
                            () -> select(whole, lookup.ranges(), key))
                    {
                        @Override
                        public long getCompletedBytes()
                        {
                            return super.getCompletedBytes() + keyBytes.get();
                        }
                    });
            return positions.wantedOf(withListedKeys(rows, fields, lookup), RowSkipping::compact);
        });
    }

    // Fingerprints have done that filter's work. Without it, scans that differ only there share their rows
    private static IcebergTableHandle withoutFilterOn(Lookup.Key key, IcebergTableHandle table)
    {
        List<Integer> fields = key.columns().stream().map(IcebergColumnHandle::getId).toList();
        return Handles.withPredicate(table, table.getUnenforcedPredicate().filter((column, _) -> !fields.contains(column.getId())));
    }

    private ConnectorPageSource readKnown(SplitOpener opener, IcebergSplit split, IcebergTableHandle table, RowPositions columns, RowSelection selection)
    {
        int count = selection.rows().cardinality();
        return sharedRows.read(opener.selecting(count, selection.rows().length()), split, table, columns, count, () -> selection);
    }

    private static ConnectorPageSource withListedKeys(ConnectorPageSource source, List<ColumnHandle> columns, Lookup lookup)
    {
        ConnectorPageSource rows = source;
        for (Map.Entry<IcebergColumnHandle, Domain> range : lookup.ranges().entrySet()) {
            if (range.getValue().getValues().isDiscreteSet() && columns.contains(range.getKey())) {
                rows = new SelectedKeysPageSource(rows, columns.indexOf(range.getKey()), range.getValue());
            }
        }
        return rows;
    }

    // Bounds take far less room, so fingerprints are made only where they would rule out more
    private RowSelection select(
            Function<List<IcebergColumnHandle>, SplitColumns> whole,
            Map<IcebergColumnHandle, Domain> ranges,
            Optional<Lookup.Key> key)
    {
        List<RowSelection> selections = new ArrayList<>();
        boolean boundsSuffice = false;
        for (Map.Entry<IcebergColumnHandle, Domain> range : ranges.entrySet()) {
            RowRangeBounds known = boundsOf(whole.apply(List.of(range.getKey())));
            selections.add(known.select(range.getValue()));
            boundsSuffice |= range.getValue().isNullableDiscreteSet() && key.isPresent() && key.get().columns().contains(range.getKey()) && known.areInOrder();
        }
        if (key.isPresent() && !boundsSuffice) {
            SplitColumns columns = whole.apply(key.get().columns());
            RowFingerprints rows = columns.read(position, source -> RowFingerprints.read(source, columns.columns().size()));
            fingerprints.keep(columns.id(), columns.split(), rows);
            selections.add(rows.select(key.get().wanted().get()));
        }
        return selections.stream().reduce(RowSelection::retain).orElseThrow();
    }

    private RowRangeBounds boundsOf(SplitColumns column)
    {
        HashCode id = column.id();
        RowRangeBounds known = bounds.getIfPresent(id);
        if (known == null) {
            known = column.read(position, source -> RowRangeBounds.read(source, column.columns().getFirst().getType()));
            bounds.put(id, known);
        }
        return known;
    }

    // Selected rows are a dictionary of their whole page, and Trino evaluates an expression on each entry of a dictionary
    private static Block compact(Block block)
    {
        return block instanceof DictionaryBlock selected && selected.getPositionCount() < selected.getDictionary().getPositionCount() / 2
                ? selected.getDictionary().copyPositions(selected.getRawIds(), selected.getRawIdsOffset(), selected.getPositionCount())
                : block;
    }
}
