package io.trino.plugin.icebergmv.sandbox;

/**
 * A failure whose message is all that the user needs to see.
 */
public final class SandboxException
        extends RuntimeException
{
    public SandboxException(String message)
    {
        super(message);
    }

    public SandboxException(String message, Throwable cause)
    {
        super(message, cause);
    }
}
