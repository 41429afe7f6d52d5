package io.trino.plugin.icebergmv.engine;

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
import java.util.stream.Stream;

/**
 * A connector that holds SQL routines, and nothing else.
 */
final class RoutineStore
        implements Plugin, ConnectorFactory, Connector, ConnectorMetadata
{
    private final Map<SchemaFunctionName, LanguageFunction> routines = new ConcurrentHashMap<>();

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
        return "routine_store";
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
        return Stream.ofNullable(routines.get(name)).toList();
    }

    @Override
    public void createLanguageFunction(ConnectorSession session, SchemaFunctionName name, LanguageFunction function, boolean replace)
    {
        routines.put(name, function);
    }

    @Override
    public void shutdown() {}
}
