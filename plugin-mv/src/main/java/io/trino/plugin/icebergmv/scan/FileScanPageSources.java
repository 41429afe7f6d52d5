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
import io.trino.plugin.icebergmv.scan.accelerate.KeyChannels;
import io.trino.plugin.icebergmv.scan.accelerate.KnownDeletes;
import io.trino.plugin.icebergmv.scan.accelerate.ListedDeletes;
import io.trino.plugin.icebergmv.scan.accelerate.Lookup;
import io.trino.plugin.icebergmv.scan.accelerate.RowSkipping;
import io.trino.plugin.icebergmv.scan.accelerate.SharedRows;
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
    private final RowSkipping rowSkipping;
    private final SharedRows sharedRows;
    private final KnownDeletes knownDeletes;
    private final TypeManager typeManager;
    private final CorrectedReader tables;
    // A provider accumulates the equality deletes of all its splits, which is right within one snapshot only
    private final Map<Long, CorrectedReader> providersBySnapshot = new ConcurrentHashMap<>();
    // The splits of a file come one after another. Suppliers, since the cache is locked while it computes a value
    private final Cache<FileBetween, Supplier<Difference>> differences = buildNonEvictableCache(CacheBuilder.newBuilder().maximumSize(FILES_REMEMBERED));
    // By identity: a complete dynamic filter gives every split the same object
    private final Cache<TupleDomain<ColumnHandle>, JoinKeys> joinKeys = buildNonEvictableCache(CacheBuilder.newBuilder().weakKeys().maximumSize(1));

    /**
     * @param simplified for Trino's reader
     */
    private record JoinKeys(TupleDomain<IcebergColumnHandle> simplified, Supplier<Lookup> lookup) {}

    private record FileBetween(String path, OptionalLong sequenceNumber, long earlierSnapshotId, long snapshotId) {}

    public FileScanPageSources(
            IcebergPageSourceProviderFactory factory,
            IcebergFileSystemFactory fileSystemFactory,
            RowSkipping rowSkipping,
            SharedRows sharedRows,
            KnownDeletes knownDeletes,
            TypeManager typeManager)
    {
        this.factory = factory;
        this.fileSystemFactory = fileSystemFactory;
        this.rowSkipping = rowSkipping;
        this.sharedRows = sharedRows;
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
        return KeyChannels.supply(columns, stored -> read(transaction, session, assigned, table, credentials, stored, dynamicFilter, memoryContext));
    }

    private ConnectorPageSource read(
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
        Function<CorrectedReader, SplitOpener> opener = reader -> new SplitOpener(reader, transaction, session, credentials, memoryContext);
        if (table instanceof IcebergTableHandle source && Handles.isLookedUp(session, source)) {
            IcebergSplit whole = (IcebergSplit) connectorSplit;
            JoinKeys keys = joinKeys(session, source, known, () -> known.transformKeys(IcebergColumnHandle.class::cast));
            ListedDeletes listed = listedDeletes(session, credentials, whole);
            return rowSkipping.read(opener.apply(tables), whole, prunedBy(session, source, keys), columns, keys.lookup().get(), listed);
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
        IcebergTableHandle files = ((FileScanHandle) table).table();
        JoinKeys keys = joinKeys(session, files, known, () -> Handles.toFields(known, typeManager.getTypeOperators()));
        IcebergTableHandle filtered = prunedBy(session, files, keys);
        SplitOpener current = opener.apply(provider(split.snapshotId()));

        List<IcebergColumnHandle> fields = columns.stream()
                .flatMap(column -> column instanceof FileColumn stored ? Stream.concat(Stream.of(stored.field()), stored.zoneField().stream()) : Stream.empty())
                .distinct()
                .collect(Collectors.toCollection(ArrayList::new));
        ListedDeletes listed = listedDeletes(session, credentials, split.split());
        if (split.before().isEmpty()) {
            Block sign = writeNativeValue(BIGINT, (long) split.sign());
            ConnectorPageSource rows = Handles.isLookedUp(session, files)
                    ? rowSkipping.read(current, split.split(), filtered, ImmutableList.copyOf(fields), keys.lookup().get(), listed)
                    : listed.liveRows(split.split().deletes(), ImmutableList.copyOf(fields), (deletes, read) ->
                            current.open(Handles.withDeletes(split.split(), deletes), filtered, read));
            return decode(rows, fields, columns, page -> RunLengthEncodedBlock.create(sign, page.getPositionCount()));
        }

        SplitReader reader = (snapshotId, deletes, read) ->
                opener.apply(provider(snapshotId)).open(Handles.withDeletes(split.split(), deletes), filtered, read);
        Difference difference = difference(new DeletedPositions(listed, reader), split);
        if (difference.count() == 0) {
            return new EmptyPageSource();
        }
        int positionChannel = fields.size();
        fields.add(getColumnHandle(ROW_POSITION, typeManager));
        ConnectorPageSource rows = sharedRows.read(
                current.selecting(difference.count(), split.split().fileRecordCount()),
                Handles.withDeletes(split.split(), List.of()),
                filtered,
                new RowPositions(ImmutableList.copyOf(fields), fields.get(positionChannel)),
                difference.count(),
                () -> SelectedPositionsPageSource.Positions.of(difference.changed().getLongIterator()));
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

    private JoinKeys joinKeys(
            ConnectorSession session,
            IcebergTableHandle table,
            TupleDomain<ColumnHandle> dynamicFilter,
            Supplier<TupleDomain<IcebergColumnHandle>> onFields)
    {
        return joinKeys.asMap().computeIfAbsent(dynamicFilter, _ -> {
            TupleDomain<IcebergColumnHandle> keys = onFields.get();
            return new JoinKeys(
                    Accelerators.simplify(session, KeyChannels.without(keys), ICEBERG_DOMAIN_COMPACTION_THRESHOLD),
                    Suppliers.memoize(() -> new Lookup(table, keys, typeManager)));
        });
    }

    private static IcebergTableHandle prunedBy(ConnectorSession session, IcebergTableHandle table, JoinKeys keys)
    {
        return Handles.withPredicate(
                table,
                Accelerators.simplify(session, table.getUnenforcedPredicate().intersect(keys.simplified()), ICEBERG_DOMAIN_COMPACTION_THRESHOLD));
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
