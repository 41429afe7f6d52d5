package io.trino.plugin.icebergmv.testing.aws;

/**
 * An error response, which the SDK turns into the exception class of the same name.
 */
public final class GlueError
        extends RuntimeException
{
    private final int status;
    private final String type;

    public GlueError(String type, String message)
    {
        this(400, type, message);
    }

    public GlueError(int status, String type, String message)
    {
        super(message);
        this.status = status;
        this.type = type;
    }

    public static GlueError notFound(String what)
    {
        return new GlueError("EntityNotFoundException", what + " not found");
    }

    public static GlueError alreadyExists(String what)
    {
        return new GlueError("AlreadyExistsException", what + " already exists");
    }

    public static GlueError throttled()
    {
        return new GlueError("ThrottlingException", "Rate exceeded");
    }

    /**
     * Retried by the SDK.
     */
    public static GlueError internal()
    {
        return new GlueError(500, "InternalServiceException", "Injected failure");
    }

    /**
     * Not retried by the SDK, and silent on whether the call took effect.
     */
    public static GlueError timedOut()
    {
        return new GlueError("OperationTimeoutException", "Injected timeout");
    }

    public static GlueError accessDenied()
    {
        return new GlueError("AccessDeniedException", "Injected denial");
    }

    int status()
    {
        return status;
    }

    String type()
    {
        return type;
    }
}
