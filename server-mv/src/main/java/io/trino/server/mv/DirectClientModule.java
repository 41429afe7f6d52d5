package io.trino.server.mv;

import com.google.inject.AbstractModule;
import com.google.inject.Provides;
import io.trino.client.direct.DirectTrinoClient;
import io.trino.dispatcher.DispatchManager;
import io.trino.execution.QueryManager;
import io.trino.execution.QueryManagerConfig;
import io.trino.operator.DirectExchangeClientSupplier;
import io.trino.spi.block.BlockEncodingSerde;

/**
 * How the page, the advisor and automatic mode submit statements to this coordinator.
 */
final class DirectClientModule
        extends AbstractModule
{
    @Provides
    static DirectTrinoClient client(
            DispatchManager dispatcher,
            QueryManager queries,
            QueryManagerConfig config,
            DirectExchangeClientSupplier exchanges,
            BlockEncodingSerde serde)
    {
        return new DirectTrinoClient(dispatcher, queries, config, exchanges, serde);
    }
}
