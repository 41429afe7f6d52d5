package io.trino.server.mv;

/**
 * Generates views and queries over {@link Shop}, of which many match.
 */
interface Family
{
    /**
     * Adds to the tables what its views need in order to be used.
     */
    default void prepare(Client client) {}

    String view();

    String query();
}
