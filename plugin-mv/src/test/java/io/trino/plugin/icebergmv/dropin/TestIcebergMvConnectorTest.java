package io.trino.plugin.icebergmv.dropin;

/**
 * All but the {@link SlowMethods}.
 */
final class TestIcebergMvConnectorTest
        extends BaseIcebergMvConnectorTest {}
