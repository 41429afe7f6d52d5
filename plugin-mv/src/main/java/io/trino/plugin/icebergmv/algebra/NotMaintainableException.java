package io.trino.plugin.icebergmv.algebra;

import io.trino.plugin.icebergmv.common.reason.Reason;
import io.trino.plugin.icebergmv.common.reason.ReasonCode;

import java.util.function.Supplier;

/**
 * Carries the reason why a query cannot be maintained out of a recursion, to where it becomes an {@link Outcome}.
 */
public final class NotMaintainableException
        extends RuntimeException
{
    private final transient Reason reason;

    public NotMaintainableException(ReasonCode code, String message, String fix)
    {
        super(message, null, false, false);
        this.reason = new Reason(code, message, fix);
    }

    public static <T> Outcome<T> catching(Supplier<T> work)
    {
        try {
            return new Outcome.Possible<>(work.get());
        }
        catch (NotMaintainableException e) {
            return new Outcome.Blocked<>(e.reason);
        }
    }
}
