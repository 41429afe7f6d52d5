package io.trino.server.mv.advisor;

/**
 * Why no view is advised for a shape.
 */
public record Omission(Code code, String reason)
{
    public enum Code
    {
        NOT_AGGREGATED,
        UNSUPPORTED,
        ONE_OFF,
        ANSWERED,
        CREATED,
        POINT_LOOKUP,
        TOO_LARGE,
        NOT_MEASURED,
        COSTS_MORE,
        OUTRANKED;

        Omission because(String reason)
        {
            return new Omission(this, reason);
        }
    }
}
