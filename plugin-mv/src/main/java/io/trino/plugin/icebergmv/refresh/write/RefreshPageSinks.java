package io.trino.plugin.icebergmv.refresh.write;

import com.google.inject.Inject;
import io.airlift.json.JsonCodec;
import io.trino.plugin.iceberg.CommitTaskData;
import io.trino.plugin.iceberg.IcebergMergeTableHandle;
import io.trino.plugin.iceberg.IcebergPageSinkProvider;
import io.trino.plugin.icebergmv.changes.SideBySide;
import io.trino.plugin.icebergmv.scan.accelerate.ParquetPages;
import io.trino.spi.PageIndexerFactory;
import io.trino.spi.connector.ConnectorInsertTableHandle;
import io.trino.spi.connector.ConnectorMergeSink;
import io.trino.spi.connector.ConnectorMergeTableHandle;
import io.trino.spi.connector.ConnectorOutputTableHandle;
import io.trino.spi.connector.ConnectorPageSink;
import io.trino.spi.connector.ConnectorPageSinkId;
import io.trino.spi.connector.ConnectorPageSinkProvider;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableCredentials;
import io.trino.spi.connector.ConnectorTableExecuteHandle;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.type.TypeManager;

import java.util.Optional;

import static io.trino.plugin.iceberg.IcebergSessionProperties.maxPartitionsPerWriter;

/**
 * Writes refreshes, and hands every other write to Trino's Iceberg connector.
 */
public final class RefreshPageSinks
        implements ConnectorPageSinkProvider
{
    private final IcebergPageSinkProvider tables;
    private final PageIndexerFactory indexers;
    private final TypeManager typeManager;
    private final JsonCodec<CommitTaskData> taskCodec;
    private final JsonCodec<WriteResult> resultCodec;
    private final SideBySide sideBySide;

    @Inject
    public RefreshPageSinks(
            IcebergPageSinkProvider tables,
            PageIndexerFactory indexers,
            TypeManager typeManager,
            JsonCodec<CommitTaskData> taskCodec,
            JsonCodec<WriteResult> resultCodec,
            SideBySide sideBySide)
    {
        this.tables = tables;
        this.indexers = indexers;
        this.typeManager = typeManager;
        this.taskCodec = taskCodec;
        this.resultCodec = resultCodec;
        this.sideBySide = sideBySide;
    }

    @Override
    public ConnectorPageSink createPageSink(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorInsertTableHandle handle,
            Optional<ConnectorTableCredentials> credentials,
            ConnectorPageSinkId id)
    {
        if (!(handle instanceof RefreshWriteHandle refresh)) {
            return tables.createPageSink(transaction, session, handle, credentials, id);
        }
        return new RefreshPageSink(
                refresh,
                files -> BatchingWriter.of(
                        files,
                        () -> tables.createPageSink(transaction, ParquetPages.small(session), (ConnectorInsertTableHandle) files, credentials, id),
                        indexers,
                        maxPartitionsPerWriter(session)),
                () -> tables.createMergeSink(transaction, session, new IcebergMergeTableHandle(refresh.table(), refresh.rows().files()), credentials, id),
                typeManager,
                taskCodec,
                resultCodec,
                sideBySide);
    }

    @Override
    public ConnectorPageSink createPageSink(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorOutputTableHandle handle,
            Optional<ConnectorTableCredentials> credentials,
            ConnectorPageSinkId id)
    {
        return tables.createPageSink(transaction, session, handle, credentials, id);
    }

    @Override
    public ConnectorPageSink createPageSink(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorTableExecuteHandle handle,
            Optional<ConnectorTableCredentials> credentials,
            ConnectorPageSinkId id)
    {
        return tables.createPageSink(transaction, session, handle, credentials, id);
    }

    @Override
    public ConnectorMergeSink createMergeSink(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorMergeTableHandle handle,
            Optional<ConnectorTableCredentials> credentials,
            ConnectorPageSinkId id)
    {
        return tables.createMergeSink(transaction, session, handle, credentials, id);
    }
}
