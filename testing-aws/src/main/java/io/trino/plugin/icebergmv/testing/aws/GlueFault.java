package io.trino.plugin.icebergmv.testing.aws;

import com.fasterxml.jackson.databind.node.ObjectNode;

import java.util.function.Supplier;

/**
 * Stands between a call and its effect. No lock is held meanwhile, so a hook may itself run queries.
 */
@FunctionalInterface
public interface GlueFault
{
    ObjectNode intercept(Supplier<ObjectNode> apply);

    static GlueFault fail(GlueError error)
    {
        return _ -> {
            throw error;
        };
    }

    static GlueFault throttle()
    {
        return fail(GlueError.throttled());
    }

    static GlueFault applyThenFail(GlueError error)
    {
        return after(() -> {
            throw error;
        });
    }

    static GlueFault applyThenDisconnect()
    {
        return after(() -> {
            throw new Disconnect();
        });
    }

    static GlueFault before(Runnable hook)
    {
        return apply -> {
            hook.run();
            return apply.get();
        };
    }

    static GlueFault after(Runnable hook)
    {
        return apply -> {
            ObjectNode response = apply.get();
            hook.run();
            return response;
        };
    }

    /**
     * Closes the connection with no response.
     */
    final class Disconnect
            extends RuntimeException {}
}
