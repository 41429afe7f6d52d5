package io.trino.plugin.icebergmv.dropin;

import org.junit.jupiter.api.Tag;

/**
 * Only the {@link SlowMethods}.
 */
@Tag("long")
final class TestIcebergMvSlowConnectorTest
        extends BaseIcebergMvConnectorTest {}
