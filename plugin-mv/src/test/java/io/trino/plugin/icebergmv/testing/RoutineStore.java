package io.trino.plugin.icebergmv.testing;

import io.trino.spi.Plugin;
import io.trino.spi.connector.Connector;
import io.trino.spi.connector.ConnectorContext;
import io.trino.spi.connector.ConnectorFactory;
import io.trino.spi.connector.ConnectorMetadata;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.function.LanguageFunction;
import io.trino.spi.function.SchemaFunctionName;
import io.trino.spi.transaction.IsolationLevel;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A connector that holds SQL routines, and nothing else.
 */
public final class RoutineStore
        implements Plugin, ConnectorFactory, Connector, ConnectorMetadata
{
    private final String connectorName;
    private final Map<SchemaFunctionName, Map<String, LanguageFunction>> routines = new ConcurrentHashMap<>();

    public RoutineStore(String connectorName)
    {
        this.connectorName = connectorName;
    }

    private enum Transaction
            implements ConnectorTransactionHandle
    {
        INSTANCE,
    }

    @Override
    public Iterable<ConnectorFactory> getConnectorFactories()
    {
        return List.of(this);
    }

    @Override
    public String getName()
    {
        return connectorName;
    }

    @Override
    public Connector create(String catalogName, Map<String, String> config, ConnectorContext context)
    {
        return this;
    }

    @Override
    public ConnectorTransactionHandle beginTransaction(IsolationLevel isolationLevel, boolean readOnly, boolean autoCommit)
    {
        return Transaction.INSTANCE;
    }

    @Override
    public ConnectorMetadata getMetadata(ConnectorSession session, ConnectorTransactionHandle transaction)
    {
        return this;
    }

    @Override
    public Collection<LanguageFunction> getLanguageFunctions(ConnectorSession session, SchemaFunctionName name)
    {
        return List.copyOf(routines.getOrDefault(name, Map.of()).values());
    }

    @Override
    public void createLanguageFunction(ConnectorSession session, SchemaFunctionName name, LanguageFunction function, boolean replace)
    {
        routines.computeIfAbsent(name, _ -> new ConcurrentHashMap<>()).put(function.signatureToken(), function);
    }

    @Override
    public void shutdown() {}
}
