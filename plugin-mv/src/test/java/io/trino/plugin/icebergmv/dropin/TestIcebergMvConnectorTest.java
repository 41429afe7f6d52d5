package io.trino.plugin.icebergmv.dropin;

import org.junit.jupiter.api.Tag;

/**
 * All but the {@link SlowMethods}.
 */
@Tag("long")
final class TestIcebergMvConnectorTest
        extends BaseIcebergMvConnectorTest {}
