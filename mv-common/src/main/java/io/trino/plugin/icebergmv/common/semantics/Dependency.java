package io.trino.plugin.icebergmv.common.semantics;

/**
 * What can decide the result of a function or a cast, beside its arguments.
 */
public enum Dependency
{
    /**
     * The result is the current time or date itself, so an incremental refresh can compute what it was earlier.
     */
    CLOCK,
    /**
     * The result takes in today's date, or the offset that a zone has today.
     */
    TODAY,
    /**
     * The result is non-deterministic, as that of {@code random()} or {@code uuid()} is.
     */
    RANDOMNESS,
    /**
     * The session's user, groups, catalog, schema or path, or the server's version.
     */
    CALLER,
    TIME_ZONE,
    LANGUAGE,
    /**
     * Nothing is known of the function or the type.
     */
    ANYTHING,
}
