package io.trino.plugin.icebergmv.scan.pinned;

import io.trino.spi.connector.ColumnHandle;

/**
 * 1 for an added row and -1 for a removed one.
 */
public record SignColumn(String name)
        implements ColumnHandle {}
