package io.trino.plugin.icebergmv.connector;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import com.google.inject.Inject;
import com.google.inject.Provider;
import io.trino.plugin.base.classloader.ClassLoaderSafeConnectorSplitSource;
import io.trino.plugin.iceberg.IcebergSplitManager;
import io.trino.plugin.iceberg.IcebergTableHandle;
import io.trino.plugin.icebergmv.scan.ScanSplits;
import io.trino.plugin.icebergmv.scan.accelerate.KeyChannels;
import io.trino.plugin.icebergmv.scan.pinned.FileScanHandle;
import io.trino.plugin.icebergmv.scan.wait.EagerSplitSource;
import io.trino.plugin.icebergmv.scan.wait.KeyWaits;
import io.trino.plugin.icebergmv.system.ExplainFunction;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplitManager;
import io.trino.spi.connector.ConnectorSplitSource;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.Constraint;
import io.trino.spi.connector.FixedSplitSource;
import io.trino.spi.function.table.ConnectorTableFunctionHandle;

import java.util.Set;

final class IcebergMvSplitManager
        implements ConnectorSplitManager
{
    private final Provider<IcebergSplitManager> tables;
    private final ScanSplits splits;
    private final OpenTransactions transactions;

    @Inject
    IcebergMvSplitManager(Provider<IcebergSplitManager> tables, ScanSplits splits, OpenTransactions transactions)
    {
        this.tables = tables;
        this.splits = splits;
        this.transactions = transactions;
    }

    @Override
    public ConnectorSplitSource getSplits(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorTableHandle table,
            Set<ColumnHandle> dynamicFilterColumns,
            Constraint constraint)
    {
        ConnectorSplitSource source = splitsOf(transaction, session, table, dynamicFilterColumns, constraint);
        return KeyWaits.isMarked(table) ? new EagerSplitSource(source) : source;
    }

    private ConnectorSplitSource splitsOf(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorTableHandle table,
            Set<ColumnHandle> dynamicFilterColumns,
            Constraint constraint)
    {
        if (table instanceof FileScanHandle files) {
            return new ClassLoaderSafeConnectorSplitSource(
                    splits.ofFiles(session, transactions.transaction(transaction, session.getIdentity()).scans(), files),
                    getClass().getClassLoader());
        }
        Set<ColumnHandle> inFiles = ImmutableSet.copyOf(Sets.filter(dynamicFilterColumns, column -> !KeyChannels.isChannel(column)));
        return splits.ofSnapshot(
                session,
                (IcebergTableHandle) table,
                safe -> tables.get().getSplits(transaction, session, safe, inFiles, constraint));
    }

    @Override
    public ConnectorSplitSource getSplits(ConnectorTransactionHandle transaction, ConnectorSession session, ConnectorTableFunctionHandle function)
    {
        return function instanceof ExplainFunction.Explanation explanation
                ? new FixedSplitSource(explanation)
                : tables.get().getSplits(transaction, session, function);
    }
}
