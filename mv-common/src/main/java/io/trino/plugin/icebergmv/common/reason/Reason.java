package io.trino.plugin.icebergmv.common.reason;

/**
 * Why a refresh is not incremental, and what the user can do about it.
 *
 * @param code users match on it, so it never changes
 */
public record Reason(String code, String message, String fix)
{
    public static Reason of(Obstacle obstacle)
    {
        return new Reason(obstacle.code().name(), obstacle.message(), obstacle.fix());
    }
}
