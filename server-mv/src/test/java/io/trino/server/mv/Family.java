package io.trino.server.mv;

/**
 * Generates views and queries over {@link Shop}, of which many match.
 */
interface Family
{
    String view();

    String query();
}
