package io.trino.plugin.icebergmv.scan.pinned;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterators;
import com.google.common.collect.Streams;
import io.trino.filesystem.cache.SplitAffinityProvider;
import io.trino.plugin.iceberg.IcebergColumnHandle;
import io.trino.plugin.iceberg.IcebergFileFormat;
import io.trino.plugin.iceberg.IcebergSplit;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.iceberg.delete.DeleteFile;
import io.trino.plugin.icebergmv.changes.FileChange;
import io.trino.plugin.icebergmv.changes.LiveFile;
import io.trino.plugin.icebergmv.scan.Handles;
import io.trino.plugin.icebergmv.scan.accelerate.Accelerators;
import io.trino.plugin.icebergmv.scan.accelerate.KeyChannels;
import io.trino.plugin.icebergmv.scan.accelerate.KeyRanges;
import io.trino.plugin.icebergmv.scan.workaround.FloatRanges;
import io.trino.spi.SplitWeight;
import io.trino.spi.block.Block;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplit;
import io.trino.spi.connector.ConnectorSplitSource;
import io.trino.spi.connector.DynamicFilterSnapshot;
import io.trino.spi.predicate.TupleDomain;
import io.trino.spi.type.TypeManager;
import org.apache.iceberg.BaseFileScanTask;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.InclusiveMetricsEvaluator;
import org.apache.iceberg.expressions.ResidualEvaluator;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static io.trino.plugin.iceberg.ExpressionConverter.toIcebergExpression;
import static io.trino.plugin.iceberg.IcebergSplitSource.parquetFileDecryptionData;
import static io.trino.plugin.iceberg.IcebergTypes.convertIcebergValueToTrino;
import static io.trino.plugin.iceberg.TypeConverter.toTrinoType;
import static io.trino.spi.type.TypeUtils.writeNativeValue;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

public final class FileScanSplitSource
        implements ConnectorSplitSource
{
    private static final long SPLIT_BYTES = TableProperties.SPLIT_SIZE_DEFAULT;
    private static final double MIN_SPLIT_WEIGHT = 0.05;

    private final ConnectorSession session;
    private final FileScan scan;
    private final IcebergTableHandle table;
    private final long dynamicFilterWaitMillis;
    private final TypeManager typeManager;
    private final SplitAffinityProvider affinity;

    private @Nullable Iterator<ConnectorSplit> splits;

    public FileScanSplitSource(
            ConnectorSession session,
            FileScan scan,
            IcebergTableHandle table,
            long dynamicFilterWaitMillis,
            TypeManager typeManager,
            SplitAffinityProvider affinity)
    {
        this.session = session;
        this.scan = scan;
        this.table = table;
        this.dynamicFilterWaitMillis = dynamicFilterWaitMillis;
        this.typeManager = typeManager;
        this.affinity = affinity;
    }

    @Override
    public CompletableFuture<List<ConnectorSplit>> getNextBatch(int maxSize, DynamicFilterSnapshot dynamicFilter)
    {
        if (splits == null) {
            TupleDomain<IcebergColumnHandle> known = table.getUnenforcedPredicate().intersect(
                    Handles.toFields(KeyChannels.without(dynamicFilter.currentPredicate()), typeManager.getTypeOperators()));
            InclusiveMetricsEvaluator bounds = new InclusiveMetricsEvaluator(
                    scan.fileSchema(),
                    toIcebergExpression(FloatRanges.restate(Accelerators.simplify(session, known, KeyRanges.MAX_RANGES_FOR_FILES))));
            splits = scan.files().get().stream()
                    .filter(change -> bounds.eval(change.live().file()))
                    .flatMap(this::split)
                    .iterator();
        }
        return completedFuture(ImmutableList.copyOf(Iterators.limit(splits, maxSize)));
    }

    @Override
    public long getRequestedDynamicFilterWaitTimeoutMillis()
    {
        return dynamicFilterWaitMillis;
    }

    @Override
    public boolean isFinished()
    {
        return splits != null && !splits.hasNext();
    }

    @Override
    public void close() {}

    private Stream<ConnectorSplit> split(FileChange change)
    {
        DataFile file = change.live().file();
        List<DeleteFile> deletes = deletes(change.live());
        List<Block> partition = partitionValues(file);
        Optional<FileScanSplit.EarlierDeletes> before = change instanceof FileChange.Redeleted(LiveFile earlier, _)
                ? Optional.of(new FileScanSplit.EarlierDeletes(earlier.snapshotId(), deletes(earlier)))
                : Optional.empty();
        // Iceberg knows where a file can be cut; the task needs no schema for that
        FileScanTask whole = new BaseFileScanTask(file, null, null, null, ResidualEvaluator.unpartitioned(Expressions.alwaysTrue()));
        UnaryOperator<IcebergSplit> place = Handles.isLookedUp(session, table) ? Handles::withAffinity : UnaryOperator.identity();
        return Streams.stream(whole.split(SPLIT_BYTES)).map(part -> new FileScanSplit(
                place.apply(new IcebergSplit(
                        file.location(),
                        part.start(),
                        part.length(),
                        file.fileSizeInBytes(),
                        file.recordCount(),
                        IcebergFileFormat.fromIceberg(file.format()),
                        file.specId(),
                        partition,
                        deletes,
                        SplitWeight.fromProportion(Math.clamp((double) part.length() / SPLIT_BYTES, MIN_SPLIT_WEIGHT, 1)),
                        TupleDomain.all(),
                        affinity.getKey(file.location(), part.start(), part.length()),
                        OptionalLong.of(requireNonNullElse(file.dataSequenceNumber(), 0L)),
                        file.firstRowId() == null ? OptionalLong.empty() : OptionalLong.of(file.firstRowId()),
                        decryptionData(file))),
                change.live().snapshotId(),
                change instanceof FileChange.Removed ? -1 : 1,
                before));
    }

    private List<DeleteFile> deletes(LiveFile file)
    {
        return file.deletes().stream().map(delete -> DeleteFile.fromIceberg(delete, decryptionData(delete))).collect(toImmutableList());
    }

    private Optional<IcebergSplit.ParquetFileDecryptionData> decryptionData(ContentFile<?> file)
    {
        return parquetFileDecryptionData(
                file.format(),
                file.location(),
                file.fileSizeInBytes(),
                file.keyMetadata(),
                scan.table().io(),
                scan.table().encryption());
    }

    private List<Block> partitionValues(DataFile file)
    {
        List<NestedField> fields = requireNonNull(scan.table().specs().get(file.specId())).partitionType().fields();
        return IntStream.range(0, fields.size())
                .<Block>mapToObj(index -> writeNativeValue(
                        toTrinoType(fields.get(index).type(), typeManager),
                        toTrino(fields.get(index).type(), file.partition().get(index, Object.class))))
                .collect(toImmutableList());
    }

    // An earlier snapshot lists its files under its own schema, in which a column may be narrower
    private static @Nullable Object toTrino(Type type, @Nullable Object value)
    {
        return switch (value) {
            case Integer narrow when type.typeId() == Type.TypeID.LONG -> narrow.longValue();
            case Float narrow when type.typeId() == Type.TypeID.DOUBLE -> narrow.doubleValue();
            case null, default -> convertIcebergValueToTrino(type, value);
        };
    }
}
