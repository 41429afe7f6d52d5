package io.trino.plugin.icebergmv.connector;

import io.trino.plugin.icebergmv.testing.LakeQueryRunner;
import io.trino.testing.QueryRunner;

/**
 * The objects inside a test server's {@code lake} catalog.
 */
public final class ConnectorServices
{
    private ConnectorServices() {}

    public static <T> T service(QueryRunner runner, Class<T> type)
    {
        return ((IcebergMvConnector) runner.getCoordinator().getConnector(LakeQueryRunner.CATALOG)).injector().getInstance(type);
    }
}
