package io.trino.plugin.icebergmv.scan;

import com.google.common.base.Suppliers;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.ImmutableList;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.plugin.hive.TransformConnectorPageSource;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergFileSystemFactory;
import io.trino.plugin.iceberg.IcebergPageSourceProviderFactory;
import io.trino.plugin.iceberg.IcebergSplit;
import io.trino.plugin.iceberg.IcebergTableCredentials;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.iceberg.delete.DeleteFile;
import io.trino.plugin.icebergmv.scan.accelerate.Accelerators;
import io.trino.plugin.icebergmv.scan.accelerate.KnownDeletes;
import io.trino.plugin.icebergmv.scan.accelerate.ListedDeletes;
import io.trino.plugin.icebergmv.scan.accelerate.RowRangeSkipping;
import io.trino.plugin.icebergmv.scan.pinned.DeletedPositions;
import io.trino.plugin.icebergmv.scan.pinned.DeletedPositions.Difference;
import io.trino.plugin.icebergmv.scan.pinned.FileScanHandle;
import io.trino.plugin.icebergmv.scan.pinned.FileScanSplit;
import io.trino.plugin.icebergmv.scan.workaround.AvroSplits;
import io.trino.plugin.icebergmv.scan.workaround.CorrectedReader;
import io.trino.plugin.icebergmv.view.BlockConverter;
import io.trino.plugin.icebergmv.view.FileColumn;
import io.trino.plugin.icebergmv.view.ValueCodec;
import io.trino.spi.block.Block;
import io.trino.spi.block.BlockBuilder;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.ConnectorPageSourceProvider;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplit;
import io.trino.spi.connector.ConnectorTableCredentials;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.DynamicFilter;
import io.trino.spi.connector.EmptyPageSource;
import io.trino.spi.connector.MemoryContext;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.TypeManager;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static io.trino.cache.SafeCaches.buildNonEvictableCache;
import static io.trino.plugin.iceberg.IcebergSplitManager.ICEBERG_DOMAIN_COMPACTION_THRESHOLD;
import static io.trino.plugin.iceberg.IcebergUtil.getColumnHandle;
import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.TypeUtils.writeNativeValue;
import static org.apache.iceberg.MetadataColumns.ROW_POSITION;

/**
 * Reads file scans through Trino's Iceberg reader, and hands it the scans of plain tables.
 */
public final class FileScanPageSources
        implements ConnectorPageSourceProvider
{
    private static final int FILES_REMEMBERED = 16;

    private final IcebergPageSourceProviderFactory factory;
    private final IcebergFileSystemFactory fileSystemFactory;
    private final RowRangeSkipping rowRanges;
    private final KnownDeletes knownDeletes;
    private final TypeManager typeManager;
    private final CorrectedReader tables;
    // A provider accumulates the equality deletes of all its splits, which is right within one snapshot only
    private final Map<Long, CorrectedReader> providersBySnapshot = new ConcurrentHashMap<>();
    // The splits of a file come one after another. Suppliers, since the cache is locked while it computes a value
    private final Cache<FileBetween, Supplier<Difference>> differences = buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(FILES_REMEMBERED));
    // By identity: a complete dynamic filter gives every split the same object
    private final Cache<TupleDomain<ColumnHandle>, TupleDomain<IcebergColumnHandle>> simplifiedKeys =
            buildNonEvictableCache(CacheBuilder.newBuilder().weakKeys().maximumSize(1));

    private record FileBetween(String path, OptionalLong sequenceNumber, long earlierSnapshotId, long snapshotId) {}

    public FileScanPageSources(
            IcebergPageSourceProviderFactory factory,
            IcebergFileSystemFactory fileSystemFactory,
            RowRangeSkipping rowRanges,
            KnownDeletes knownDeletes,
            TypeManager typeManager)
    {
        this.factory = factory;
        this.fileSystemFactory = fileSystemFactory;
        this.rowRanges = rowRanges;
        this.knownDeletes = knownDeletes;
        this.typeManager = typeManager;
        this.tables = new CorrectedReader(factory.createPageSourceProvider(), fileSystemFactory, typeManager);
    }

    @Override
    public ConnectorPageSource createPageSource(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorSplit assigned,
            ConnectorTableHandle table,
            Optional<ConnectorTableCredentials> credentials,
            List<ColumnHandle> columns,
            DynamicFilter dynamicFilter,
            MemoryContext memoryContext)
    {
        ConnectorSplit connectorSplit = AvroSplits.withTruePositions(assigned, columns).orElse(null);
        if (connectorSplit == null) {
            return new EmptyPageSource();
        }
        TupleDomain<ColumnHandle> known = dynamicFilter.getCurrentPredicate();
        if (table instanceof IcebergTableHandle source && Handles.isPruned(source) && Accelerators.areEnabled(session)) {
            IcebergSplit whole = (IcebergSplit) connectorSplit;
            TupleDomain<IcebergColumnHandle> keys = known.transformKeys(IcebergColumnHandle.class::cast);
            RowRangeSkipping.Reader reader = (split, handle, fields) -> tables.createPageSource(
                    transaction,
                    session,
                    split,
                    handle,
                    credentials,
                    fields,
                    DynamicFilter.EMPTY,
                    memoryContext);
            return listedDeletes(session, credentials, whole).liveRows(whole.deletes(), columns, (deletes, fields) ->
                    rowRanges.read(reader, Handles.withDeletes(whole, deletes), prunedBy(session, source, known, keys), fields, keys));
        }
        if (table instanceof IcebergTableHandle view && Handles.isOfView(view)) {
            IcebergSplit whole = (IcebergSplit) connectorSplit;
            return listedDeletes(session, credentials, whole).liveRows(whole.deletes(), columns, (deletes, fields) ->
                    tables.createPageSource(
                            transaction,
                            session,
                            Handles.withDeletes(whole, deletes),
                            view,
                            credentials,
                            fields,
                            dynamicFilter,
                            memoryContext));
        }
        if (!(connectorSplit instanceof FileScanSplit split)) {
            return tables.createPageSource(transaction, session, connectorSplit, table, credentials, columns, dynamicFilter, memoryContext);
        }
        IcebergTableHandle filtered = prunedBy(session, ((FileScanHandle) table).table(), known, Handles.toFields(known, typeManager.getTypeOperators()));
        SplitReader reader = (snapshotId, deletes, fields) ->
                provider(snapshotId).createPageSource(
                        transaction,
                        session,
                        Handles.withDeletes(split.split(), deletes),
                        filtered,
                        credentials,
                        ImmutableList.copyOf(fields),
                        DynamicFilter.EMPTY,
                        memoryContext);

        List<IcebergColumnHandle> fields = columns.stream()
                .flatMap(column -> column instanceof FileColumn stored ? Stream.concat(Stream.of(stored.field()), stored.zoneField().stream()) : Stream.empty())
                .distinct()
                .collect(Collectors.toCollection(ArrayList::new));
        ListedDeletes listed = listedDeletes(session, credentials, split.split());
        if (split.before().isEmpty()) {
            Block sign = writeNativeValue(BIGINT, (long) split.sign());
            ConnectorPageSource rows = listed.liveRows(
                    split.split().deletes(),
                    ImmutableList.copyOf(fields),
                    (deletes, read) -> reader.read(split.snapshotId(), deletes, read));
            return decode(rows, fields, columns, page -> RunLengthEncodedBlock.create(sign, page.getPositionCount()));
        }

        Difference difference = difference(new DeletedPositions(listed, reader), split);
        // Counting in a bitmap writes to it, so each split has a copy
        Roaring64NavigableMap changed = new Roaring64NavigableMap();
        changed.or(difference.changed());
        if (changed.isEmpty()) {
            return new EmptyPageSource();
        }
        int positionChannel = fields.size();
        fields.add(getColumnHandle(ROW_POSITION, typeManager));
        ConnectorPageSource rows = new SelectedPositionsPageSource(reader.read(split.snapshotId(), List.of(), fields), positionChannel, () -> changed);
        return decode(rows, fields, columns, page -> {
            Block positions = page.getBlock(positionChannel);
            BlockBuilder signs = BIGINT.createFixedSizeBlockBuilder(page.getPositionCount());
            for (int index = 0; index < page.getPositionCount(); index++) {
                BIGINT.writeLong(signs, difference.deletedBefore().contains(BIGINT.getLong(positions, index)) ? 1 : -1);
            }
            return signs.build();
        });
    }

    @Override
    public long getMemoryUsage()
    {
        return tables.getMemoryUsage() + providersBySnapshot.values().stream().mapToLong(CorrectedReader::getMemoryUsage).sum();
    }

    private ListedDeletes listedDeletes(ConnectorSession session, Optional<ConnectorTableCredentials> credentials, IcebergSplit split)
    {
        Supplier<TrinoFileSystem> fileSystem = Suppliers.memoize(() -> fileSystemFactory.create(
                session.getIdentity(),
                (IcebergTableCredentials) credentials.orElseThrow()));
        return new ListedDeletes(session, fileSystem, tables.trino(), knownDeletes, split.path(), typeManager);
    }

    private Difference difference(DeletedPositions deleted, FileScanSplit split)
    {
        FileScanSplit.EarlierDeletes before = split.before().orElseThrow();
        Supplier<Difference> read = () -> deleted.between(before, split.snapshotId(), split.split().deletes());
        if (!ListedDeletes.areAllListed(before.deletes()) || !ListedDeletes.areAllListed(split.split().deletes())) {
            return read.get();
        }
        FileBetween file = new FileBetween(split.split().path(), split.split().dataSequenceNumber(), before.snapshotId(), split.snapshotId());
        return differences.asMap().computeIfAbsent(file, _ -> Suppliers.memoize(read::get)).get();
    }

    private IcebergTableHandle prunedBy(
            ConnectorSession session,
            IcebergTableHandle table,
            TupleDomain<ColumnHandle> dynamicFilter,
            TupleDomain<IcebergColumnHandle> keys)
    {
        TupleDomain<IcebergColumnHandle> fewKeys = simplifiedKeys.asMap()
                .computeIfAbsent(dynamicFilter, _ -> Accelerators.simplify(session, keys, ICEBERG_DOMAIN_COMPACTION_THRESHOLD));
        return Handles.withPredicate(
                table,
                Accelerators.simplify(session, table.getUnenforcedPredicate().intersect(fewKeys), ICEBERG_DOMAIN_COMPACTION_THRESHOLD));
    }

    private CorrectedReader provider(long snapshotId)
    {
        return providersBySnapshot.computeIfAbsent(snapshotId, _ -> new CorrectedReader(factory.createPageSourceProvider(), fileSystemFactory, typeManager));
    }

    private ConnectorPageSource decode(
            ConnectorPageSource source,
            List<IcebergColumnHandle> fields,
            List<ColumnHandle> columns,
            Function<SourcePage, Block> signs)
    {
        TransformConnectorPageSource.Builder output = TransformConnectorPageSource.builder().forceTransforms();
        for (ColumnHandle handle : columns) {
            if (!(handle instanceof FileColumn column)) {
                output.transform(signs);
                continue;
            }
            BlockConverter decoder = column.codec(typeManager.getTypeOperators()).decoder();
            int channel = fields.indexOf(column.field());
            if (column.zoneField().isEmpty()) {
                output.transform(channel, decoder::apply);
                continue;
            }
            BlockConverter exactDecoder = ValueCodec.exact(column.type(), typeManager.getTypeOperators()).decoder();
            int exactChannel = fields.indexOf(column.zoneField().get());
            output.transform(page -> withZones(decoder, page.getBlock(channel), exactDecoder, page.getBlock(exactChannel)));
        }
        return output.build(source);
    }

    private static Block withZones(BlockConverter decoder, Block values, BlockConverter exactDecoder, Block exactValues)
    {
        if (IntStream.range(0, exactValues.getPositionCount()).allMatch(exactValues::isNull)) {
            return decoder.apply(values);
        }
        BlockBuilder output = decoder.to().createBlockBuilder(null, values.getPositionCount());
        for (int position = 0; position < values.getPositionCount(); position++) {
            if (exactValues.isNull(position)) {
                decoder.write(values, position, output);
            }
            else {
                exactDecoder.write(exactValues, position, output);
            }
        }
        return output.build();
    }

    public interface SplitReader
    {
        ConnectorPageSource read(long snapshotId, List<DeleteFile> deletes, List<? extends ColumnHandle> fields);
    }
}
