package io.trino.plugin.icebergmv.sandbox.awscheck;

import com.google.common.collect.Sets;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.athena.AthenaClient;
import software.amazon.awssdk.services.athena.model.Datum;
import software.amazon.awssdk.services.athena.model.QueryExecution;
import software.amazon.awssdk.services.athena.model.QueryExecutionState;
import software.amazon.awssdk.services.athena.model.ResultConfiguration;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;
import static software.amazon.awssdk.services.athena.model.QueryExecutionState.CANCELLED;
import static software.amazon.awssdk.services.athena.model.QueryExecutionState.FAILED;
import static software.amazon.awssdk.services.athena.model.QueryExecutionState.SUCCEEDED;

/**
 * Runs queries in Athena, with their results in the check's directory.
 */
final class Athena
{
    private static final Duration POLL_INTERVAL = Duration.ofMillis(200);
    private static final Duration TIMEOUT = Duration.ofMinutes(3);
    private static final Set<QueryExecutionState> ENDED = Sets.immutableEnumSet(SUCCEEDED, FAILED, CANCELLED);

    sealed interface Reply {}

    /**
     * @param rows sorted
     */
    record Rows(List<String> columns, List<String> rows)
            implements Reply {}

    /**
     * Athena took the query, and could not answer it.
     */
    record Failed(String error)
            implements Reply {}

    /**
     * Athena was never put to the question.
     */
    record NotRun(String error)
            implements Reply {}

    private final AthenaClient client;
    private final Scratch scratch;
    private final String workgroup;
    private final Set<String> running = ConcurrentHashMap.newKeySet();

    Athena(AthenaClient client, Scratch scratch, String workgroup)
    {
        this.client = client;
        this.scratch = scratch;
        this.workgroup = workgroup;
        scratch.stopFirst(() -> running.forEach(id -> client.stopQueryExecution(request -> request.queryExecutionId(id))));
    }

    Reply read(String table)
    {
        try {
            String id = scratch.write(() -> start("SELECT * FROM \"%s\".\"%s\"".formatted(scratch.database(), table)));
            QueryExecution query = await(id);
            if (!ENDED.contains(query.status().state())) {
                return new NotRun("query %s did not end in %s minutes".formatted(id, TIMEOUT.toMinutes()));
            }
            running.remove(id);
            if (query.status().state() == SUCCEEDED) {
                noteResultsElsewhere(query);
                return rows(id);
            }
            String error = String.valueOf(query.status().stateChangeReason());
            return query.status().state() == CANCELLED || Verdicts.preventsCheck(error) ? new NotRun(error) : new Failed(error);
        }
        catch (SdkException e) {
            return new NotRun(String.valueOf(e.getMessage()));
        }
    }

    private String start(String sql)
    {
        String id = client.startQueryExecution(request -> request
                        .queryString(sql)
                        .workGroup(workgroup)
                        .resultConfiguration(result -> result.outputLocation(scratch.location("athena/"))))
                .queryExecutionId();
        running.add(id);
        return id;
    }

    private QueryExecution await(String id)
    {
        Instant deadline = Instant.now().plus(TIMEOUT);
        while (true) {
            QueryExecution query = client.getQueryExecution(request -> request.queryExecutionId(id)).queryExecution();
            if (ENDED.contains(query.status().state()) || Instant.now().isAfter(deadline)) {
                return query;
            }
            sleepUninterruptibly(POLL_INTERVAL);
        }
    }

    private void noteResultsElsewhere(QueryExecution query)
    {
        Optional.ofNullable(query.resultConfiguration())
                .map(ResultConfiguration::outputLocation)
                .filter(location -> !location.startsWith(scratch.location("")))
                .ifPresent(location -> scratch.leave(
                        "Workgroup %s keeps its results outside the prefix, where the check deletes nothing: %s".formatted(workgroup, location)));
    }

    // The first row has the names of the columns
    private Rows rows(String id)
    {
        List<List<String>> rows = client.getQueryResultsPaginator(request -> request.queryExecutionId(id)).stream()
                .flatMap(page -> page.resultSet().rows().stream())
                .map(row -> row.data().stream().map(Datum::varCharValue).toList())
                .toList();
        return new Rows(rows.stream().findFirst().orElse(List.of()), rows.stream().skip(1).map(List::toString).sorted().toList());
    }
}
