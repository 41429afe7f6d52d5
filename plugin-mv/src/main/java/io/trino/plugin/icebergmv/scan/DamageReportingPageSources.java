package io.trino.plugin.icebergmv.scan;

import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.plugin.iceberg.IcebergFileFormat;
import io.trino.plugin.iceberg.IcebergFileSystemFactory;
import io.trino.plugin.iceberg.IcebergSplit;
import io.trino.plugin.iceberg.IcebergTableCredentials;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.iceberg.delete.DeleteFile;
import io.trino.plugin.icebergmv.scan.pinned.FileScanSplit;
import io.trino.plugin.icebergmv.view.FileFault;
import io.trino.spi.Page;
import io.trino.spi.TrinoException;
import io.trino.spi.block.Block;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.ConnectorPageSourceProvider;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplit;
import io.trino.spi.connector.ConnectorTableCredentials;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.DynamicFilter;
import io.trino.spi.connector.MemoryContext;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.metrics.Metrics;
import org.apache.iceberg.FileFormat;
import org.jspecify.annotations.Nullable;

import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static com.google.common.base.Suppliers.memoize;
import static io.trino.plugin.iceberg.IcebergErrorCode.ICEBERG_CANNOT_OPEN_SPLIT;

/**
 * Turns a failure that a view's own file caused into an error that names both, by which the coordinator sets the view aside.
 */
public final class DamageReportingPageSources
        implements ConnectorPageSourceProvider
{
    private final ConnectorPageSourceProvider delegate;
    private final IcebergFileSystemFactory fileSystems;

    public DamageReportingPageSources(ConnectorPageSourceProvider delegate, IcebergFileSystemFactory fileSystems)
    {
        this.delegate = delegate;
        this.fileSystems = fileSystems;
    }

    @Override
    public ConnectorPageSource createPageSource(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorSplit split,
            ConnectorTableHandle table,
            Optional<ConnectorTableCredentials> credentials,
            List<ColumnHandle> columns,
            DynamicFilter dynamicFilter,
            MemoryContext memoryContext)
    {
        Supplier<ConnectorPageSource> open = () ->
                delegate.createPageSource(transaction, session, split, table, credentials, columns, dynamicFilter, memoryContext);
        if (!(Handles.scannedTable(table) instanceof IcebergTableHandle view && Handles.isOfView(view))) {
            return open.get();
        }
        Reporter reporter = new Reporter(view.getSchemaTableName(), split);
        reporter.checkAvroLengths(memoize(() -> fileSystems.create(session.getIdentity(), (IcebergTableCredentials) credentials.orElseThrow())));
        return new ReportingSource(reporter.read(open), reporter);
    }

    @Override
    public long getMemoryUsage()
    {
        return delegate.getMemoryUsage();
    }

    private record Reporter(SchemaTableName view, ConnectorSplit split)
    {
        <T extends @Nullable Object> T read(Supplier<T> read)
        {
            try {
                return read.get();
            }
            catch (RuntimeException e) {
                throw FileFault.of(e).<RuntimeException>map(fault -> fault.error(view, files(), e)).orElse(e);
            }
        }

        // Avro has no footer, so a file that was cut short can read as one with fewer rows
        void checkAvroLengths(Supplier<TrinoFileSystem> fileSystem)
        {
            if (data().fileFormat() == IcebergFileFormat.AVRO) {
                checkLength(fileSystem.get(), data().path(), data().fileSize());
            }
            for (DeleteFile file : deletes()) {
                if (file.format() == FileFormat.AVRO) {
                    checkLength(fileSystem.get(), file.path(), file.fileSizeInBytes());
                }
            }
        }

        private void checkLength(TrinoFileSystem fileSystem, String path, long expected)
        {
            long length = read(() -> {
                try {
                    return fileSystem.newInputFile(Location.of(path)).length();
                }
                catch (IOException e) {
                    throw new TrinoException(ICEBERG_CANNOT_OPEN_SPLIT, "Cannot open " + path, e);
                }
            });
            if (length < expected) {
                throw FileFault.CORRUPT.error(view, List.of(path), new EOFException("The file has %s of %s bytes".formatted(length, expected)));
            }
        }

        private List<String> files()
        {
            return Stream.concat(Stream.of(data().path()), deletes().stream().map(DeleteFile::path)).distinct().toList();
        }

        private IcebergSplit data()
        {
            return split instanceof FileScanSplit scan ? scan.split() : (IcebergSplit) split;
        }

        private List<DeleteFile> deletes()
        {
            List<DeleteFile> deletes = new ArrayList<>(data().deletes());
            if (split instanceof FileScanSplit scan) {
                scan.before().ifPresent(earlier -> deletes.addAll(earlier.deletes()));
            }
            return deletes;
        }
    }

    private record ReportingSource(ConnectorPageSource source, Reporter reporter)
            implements ConnectorPageSource
    {
        @Override
        public @Nullable SourcePage getNextSourcePage()
        {
            SourcePage page = reporter.<@Nullable SourcePage>read(source::getNextSourcePage);
            return page == null ? null : new ReportingPage(page, reporter);
        }

        @Override
        public boolean isFinished()
        {
            return reporter.read(source::isFinished);
        }

        @Override
        public long getCompletedBytes()
        {
            return source.getCompletedBytes();
        }

        @Override
        public OptionalLong getCompletedPositions()
        {
            return source.getCompletedPositions();
        }

        @Override
        public long getReadTimeNanos()
        {
            return source.getReadTimeNanos();
        }

        @Override
        public long getMemoryUsage()
        {
            return source.getMemoryUsage();
        }

        @Override
        public CompletableFuture<?> isBlocked()
        {
            return source.isBlocked();
        }

        @Override
        public Metrics getMetrics()
        {
            return source.getMetrics();
        }

        @Override
        public void close()
                throws IOException
        {
            source.close();
        }
    }

    // A column is decoded when it is first asked for
    private record ReportingPage(SourcePage page, Reporter reporter)
            implements SourcePage
    {
        @Override
        public Block getBlock(int channel)
        {
            return reporter.read(() -> page.getBlock(channel));
        }

        @Override
        public Page getPage()
        {
            return reporter.read(page::getPage);
        }

        @Override
        public Page getColumns(int[] channels)
        {
            return reporter.read(() -> page.getColumns(channels));
        }

        @Override
        public void selectPositions(int[] positions, int offset, int size)
        {
            page.selectPositions(positions, offset, size);
        }

        @Override
        public void retainedBytesForEachPart(ObjLongConsumer<Object> consumer)
        {
            page.retainedBytesForEachPart(consumer);
        }

        @Override
        public int getPositionCount()
        {
            return page.getPositionCount();
        }

        @Override
        public int getChannelCount()
        {
            return page.getChannelCount();
        }

        @Override
        public long getSizeInBytes()
        {
            return page.getSizeInBytes();
        }

        @Override
        public long getRetainedSizeInBytes()
        {
            return page.getRetainedSizeInBytes();
        }
    }
}
