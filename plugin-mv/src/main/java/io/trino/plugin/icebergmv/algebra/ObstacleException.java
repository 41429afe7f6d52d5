package io.trino.plugin.icebergmv.algebra;

import io.trino.plugin.icebergmv.common.reason.Obstacle;

import java.util.function.Supplier;

/**
 * Carries an obstacle out of a recursion, to where it becomes an {@link Outcome}.
 */
public final class ObstacleException
        extends RuntimeException
{
    private final transient Obstacle obstacle;

    public ObstacleException(Obstacle.Code code, String message, String fix)
    {
        super(message, null, false, false);
        this.obstacle = new Obstacle(code, message, fix);
    }

    public static <T> Outcome<T> catching(Supplier<T> work)
    {
        try {
            return new Outcome.Possible<>(work.get());
        }
        catch (ObstacleException e) {
            return new Outcome.Blocked<>(e.obstacle);
        }
    }
}
