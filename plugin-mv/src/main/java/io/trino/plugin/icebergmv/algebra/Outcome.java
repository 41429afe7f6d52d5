package io.trino.plugin.icebergmv.algebra;

import io.trino.plugin.icebergmv.common.reason.Reason;

/**
 * A value, or why there is none.
 */
public sealed interface Outcome<T>
{
    record Possible<T>(T value)
            implements Outcome<T> {}

    record Blocked<T>(Reason reason)
            implements Outcome<T> {}
}
