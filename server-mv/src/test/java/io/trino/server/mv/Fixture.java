package io.trino.server.mv;

import org.assertj.core.api.SoftAssertions;

import java.util.function.Consumer;

/**
 * Tries queries on {@link Shop} against one view at a time, and reports all wrong verdicts and answers together.
 */
final class Fixture
{
    private final Client client;
    private SoftAssertions failures = new SoftAssertions();

    Fixture(String schema)
    {
        this(Client.inNewSchema(schema));
        Shop.createTables(client);
    }

    /**
     * For other tables.
     */
    Fixture(Client client)
    {
        this.client = client;
    }

    Client client()
    {
        return client;
    }

    Fixture view(String query)
    {
        client.createView("mv", query);
        return this;
    }

    Fixture answers(String... queries)
    {
        return check(queries, query -> client.assertUsedAs("FRESH", query));
    }

    Fixture answersInPart(String... queries)
    {
        return check(queries, query -> client.assertUsedAs("PARTIAL_RANGE", query));
    }

    Fixture rejects(String code, String... queries)
    {
        return check(queries, query -> client.assertRejected(code, query));
    }

    void assertAll()
    {
        SoftAssertions collected = failures;
        failures = new SoftAssertions();
        collected.assertAll();
    }

    private Fixture check(String[] queries, Consumer<String> check)
    {
        for (String query : queries) {
            try {
                check.accept(query);
            }
            catch (AssertionError | RuntimeException e) {
                failures.collectAssertionError(e instanceof AssertionError error ? error : new AssertionError(query + ": " + e, e));
            }
        }
        return this;
    }
}
